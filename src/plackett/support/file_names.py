"""Refusing a name whose suffix promises another kind of file than would be written."""

from pathlib import Path

from plackett.support.errors import PlackettError
from plackett.support.files import FilePath
from plackett.support.text import printable

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
_DOCUMENTS = (".docx", ".json", ".md", ".pdf", ".png", ".svg", ".txt")


def check_saved_name(path: FilePath) -> None:
    if Path(path).suffix.lower() in _TABLES:
        raise PlackettError(
            f"cannot save {printable(path)}: a saved result is no table, so end its name in "
            ".plackett; the leaderboard comes from -o, or .table() in Python"
        )


def check_report_name(path: FilePath) -> None:
    if Path(path).suffix.lower() in _TABLES + _DOCUMENTS:
        raise PlackettError(
            f"cannot write {printable(path)}: a report is a web page, so end its name in .html"
        )
