"""Kinds of file that are known and not read, so that a refusal names the cause."""

import re

from plackett.io.formats.sources import Source
from plackett.support.errors import PlackettError

_SAVE = "save its table as CSV"
_BALLOTS = "write a row for each ballot under the header rank1,rank2,…, with the candidates' names"
_KINDS = {
    rb"\x89HDF": "an HDF5 file, not a table of rankings; for AnnData's .h5ad, see plackett cells "
    "--help, or plackett.cells.to_rankings in Python",
    rb"%PDF": f"a PDF file; {_SAVE}",
    rb"BZh\d1AY": "packed with bzip2; unpack it first",
    rb"\xfd7zXZ": "packed with xz; unpack it first",
    rb"\x28\xb5\x2f\xfd": "packed with Zstandard; unpack it first",
    rb"ARROW1": "an Arrow file; save it as Parquet or CSV",
    rb"\$FL[23]@": f"an SPSS file; {_SAVE}",
    rb"<stata_dta>": f"a Stata file; {_SAVE}",
    rb"RD[XA]\d\n|X\n\0\0\0": f"a file of R's own; {_SAVE}",
    rb"SQLite format 3\0": f"an SQLite database; {_SAVE}",
    rb"\x80[\x02-\x05][\x95c}\]]": f"a Python pickle; {_SAVE}",
    rb"\x93NUMPY": f"a NumPy array; {_SAVE}",
    rb"(?i:\s*<(?:\?xml|!doctype html|html|table))": f"HTML or XML; {_SAVE}",
    rb"VoteKit \w+Profile": f"a VoteKit profile, a form that is not read; {_BALLOTS}",
    rb"(?:\s*#[^\r\n]*+){0,100}?\s*#/Candidates\s*:": "in the Condorcet election format (.cvotes), "
    "which is not read; keep only each vote's ranking, as A > B = C, under the header ranking",
    rb'[^\r\n]*?,"?Choice_\d+_\d+:[^\r\n:]*:\d+:': "a Clear Ballot cast vote record, with one "
    f"column for each mark (a candidate at a rank), a form that is not read; {_BALLOTS}",
    rb'\d+,\d+,\s*(?:[\d,]++\s*+)++"+Candidate 1"': "a BLT election rewritten with commas, a form "
    "that is not read; use the BLT file itself",
}


def refuse_unread(source: Source) -> None:
    start = source.data[: 2**20].removeprefix(b"\xef\xbb\xbf")
    for pattern, kind in _KINDS.items():
        if re.match(pattern, start):
            raise PlackettError(f"{source.name} is {kind}")
