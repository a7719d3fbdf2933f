"""Small files in the shapes of real exports, each beside a twin with the right rankings."""

import re

import pytest

import plackett as pk
from tests.io.helpers import options_of, tally, warned

# Each file's options, and what its stop or warning names without them; None if it needs neither.
CASES = {
    "qualtrics-display-order.csv": ("", None),
    "qualtrics-old-header.csv": ("--layout ranks", None),
    "qualtrics-old-header-ranks.csv": ("--layout ranks", None),
    "qualtrics-metadata.csv": ("--layout ranks", None),
    "qualtrics-short-names.csv": ("--layout ranks --columns Q1_1,Q1_2,Q1_3", None),
    "qualtrics-maxdiff.csv": ("--layout best-worst", "--layout best-worst"),
    "surveymonkey.csv": ("--layout ranks", None),
    "candidates-and-winner.csv": ("--layout choice", "--layout choice"),
    "ballots-long-marks.csv": ("--unlisted below", None),
    "ballots-skipped-ranking.csv": ("--unlisted below", None),
    "ballots-long-short.csv": ("--unlisted below", None),
    "ballots-overvote-joined.csv": ("--unlisted below", None),
    "win-counts.csv": ("--left-wins win1 --right-wins win2", "--left-wins win1 --right-wins win2"),
    "win-probabilities.csv": ("--left-wins prob", "--left-wins prob"),
    "win-matrix.csv": ("--layout matrix", "--layout matrix"),
    "golf-to-par.csv": ("--lower-is-better", "--lower-is-better"),
    "benchmark-mixed-directions.csv": (
        "--layout scores --transpose --lower-is-better-in error,loss,time",
        "--lower-is-better-in error,loss,time",
    ),
    "benchmark-with-overall.csv": ("--layout scores --transpose --item Model", "--transpose"),
    "game-is-a-title.csv": ("--ranking date,game", "--ranking game,date"),
    "board-game-seats.csv": (
        "--item player1,player2,player3 --score score1,score2,score3",
        "--item player1,player2,player3 --score score1,score2,score3",
    ),
    "race-not-classified.csv": ("--non-finishers below", '"NC" (2)'),
    "ranks-minus-99.csv": ("--layout ranks --code=-99=below", "--code=-99=below"),
    "chess-unfinished.csv": ("--non-finishers absent", "--non-finishers absent"),
    "chess-points.csv": ("--code 1=left --code 0.5=tie --code 0=right", "--code 0.5=tie"),
    "chess-result-each-side.csv": (
        "--left w_user --right b_user --winner w_result --code win=left --code agreed=tie "
        "--code timeout=right",
        "--left w_user --right b_user",
    ),
    "judge-a-b-c.csv": ("--code c=tie", "--code c=tie"),
    "tricot-best-is-worst.csv": ("--skip-bad-rows", "--skip-bad-rows"),
    "maxdiff-numbered-items.csv": ("--code 1=slot", "--code 1=slot"),
    "election.blt": ("", None),
    "club.pgn": ("", None),
    "spaces.txt": ("", None),
}
UNREAD = {
    "ballots-one-column-each-mark.csv": "column for each mark",
    "votekit-profile.csv": "VoteKit profile",
    "tagged-votes.cvotes": "Condorcet election format",
}
# Offers that state another meaning, which nothing in the file rules out; and the rankings then.
OTHER_MEANINGS = {
    ("race-not-classified.csv", "--non-finishers absent"): {
        "Ash > Elm": 1,
        "Fir > Ash": 1,
        "Elm > Ash > Fir": 1,
    },
    ("maxdiff-numbered-items.csv", "--code 1=item"): {
        "1 > [2 3] > 4": 1,
        "3 > [2 5] > 1": 1,
        "4 > [1 5] > 2": 1,
        "2 > [4 5] > 3": 1,
    },
}
_VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s;]*[^\s;.,])"""
_FLAG = r"--(?:transpose|skip-bad-rows|lower-is-better)(?![\w-])"
OFFER = re.compile(rf"(?:(?:{_FLAG}|--[a-z-]+[ =]{_VALUE})(?: (?=--))?)+")


@pytest.fixture
def folder(shared):
    return shared / "cases" / "input"


def outcome(path, flags):
    """The rankings, or None; and the error or the warnings."""
    try:
        data = pk.read(path, **options_of(flags))
    except pk.PlackettError as error:
        return None, str(error)
    return {ranking: round(weight, 9) for ranking, weight in tally(data).items()}, warned(data)


def twin_of(path):
    return outcome(path.with_suffix(".twin.csv"), "")[0]


def test_every_file_is_a_case(folder):
    twins = {path.name.removesuffix(".twin.csv") for path in folder.glob("*.twin.csv")}
    assert twins == {name.partition(".")[0] for name in CASES | UNREAD}


@pytest.mark.parametrize("name", CASES)
def test_with_no_options_the_result_is_right_or_the_cause_is_named(folder, name):
    rankings, said = outcome(folder / name, "")
    if CASES[name][1] is None:
        assert rankings == twin_of(folder / name)
    else:
        assert CASES[name][1] in said


@pytest.mark.parametrize("name", CASES)
def test_with_its_options_the_result_is_right(folder, name):
    rankings, said = outcome(folder / name, CASES[name][0])
    assert rankings is not None, said
    assert rankings == twin_of(folder / name)


@pytest.mark.parametrize("name", UNREAD)
@pytest.mark.parametrize("flags", ["", "--layout orderings"])
def test_a_form_that_is_not_read_is_named(folder, name, flags):
    rankings, said = outcome(folder / name, flags)
    assert rankings is None
    assert UNREAD[name] in said


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name][1]])
def test_every_offer_leads_to_the_right_result(folder, name):
    """Each offer is pasted, and so is each that the next error then makes."""
    path, right = folder / name, []

    def follow(flags, said, depth):
        for offer in OFFER.findall(said):
            if re.search("COL|MEANING|--columns,|--ranking$", offer) or depth == 3:
                continue
            rankings, more = outcome(path, f"{flags} {offer}")
            if rankings is None:
                follow(f"{flags} {offer}", more, depth + 1)
            else:
                assert rankings == OTHER_MEANINGS.get((name, offer), twin_of(path)), offer
                right.append(offer)

    follow("", outcome(path, "")[1], 0)
    assert right or name == "chess-result-each-side.csv"  # It must be told what its words mean.


@pytest.mark.parametrize(
    ("name", "flags", "words", "stops"),
    [
        ("win-matrix.csv", "--layout scores", "--layout matrix", True),
        ("win-matrix.csv", "--layout scores --transpose", "--layout matrix", True),
        ("board-game-seats.csv", "--layout scores", "--item player1,player2,player3", True),
        ("election.blt", "--layout orderings", "BLT", True),
        ("candidates-and-winner.csv", "--layout orderings", "--layout choice", True),
        ("qualtrics-maxdiff.csv", "--layout ranks --unlisted below", "--layout best-worst", True),
        ("chess-result-each-side.csv", "--layout orderings", '"w_result"', True),
        ("golf-to-par.csv", "--layout matrix", "not a square table", True),
        ("candidates-and-winner.csv", "--columns candidates", "--layout choice", False),
        ("win-counts.csv", "--left-score win1 --right-score win2", "--left-wins win1", False),
        ("ranks-minus-99.csv", "--layout scores", "--code=-99=below", False),
        ("benchmark-mixed-directions.csv", "--layout scores", "--transpose", False),
        ("benchmark-mixed-directions.csv", "--transpose", "-in error,loss,time", False),
        ("benchmark-mixed-directions.csv", "--transpose --lower-is-better", '"accuracy"', False),
        ("benchmark-with-overall.csv", "--transpose --columns 3-6", "Maths,Code,Reading", False),
    ],
)
def test_a_reading_that_the_table_contradicts(folder, name, flags, words, stops):
    rankings, said = outcome(folder / name, flags)
    assert words in said
    assert (rankings is None) == stops
