"""How covariates are found in the input, and what is refused."""

import json

import numpy as np
import polars as pl
import pytest

import plackett as pk
from tests.api.with_covariates import MODELS, assert_same_fit, long_frame, names, pairs_frame

PAIRS = pairs_frame(0).drop("bold_a", "bold_b")
LONG = long_frame(0)


def refusal(frame, read=None, **options):
    with pytest.raises(pk.PlackettError) as raised:
        pk.fit(pk.read(frame, **(read or {})), **options)
    return str(raised.value)


def by_length(source, **read):
    return pk.fit(pk.read(source, **read), covariates="length")


@pytest.mark.parametrize(
    ("sides", "lengths"),
    [
        (("model_a", "model_b"), ("Length A", "Length B")),
        (("model_a", "model_b"), ("a_length", "b_length")),
        (("model_a", "model_b"), ("model_a_length", "model_b_length")),
        (("left", "right"), ("length_left", "length_right")),
        (("left", "right"), ("length_a", "length_b")),
        (("home_team", "away_team"), ("home_length", "away_length")),
        (("player1", "player2"), ("length1", "length2")),
        (("alpha", "omega"), ("length_alpha", "length_omega")),
    ],
)
def test_each_side_has_a_column(sides, lengths):
    winners = pl.when(winner="model_a").then("model_a").otherwise("model_b")
    old = ["model_a", "model_b", "length_a", "length_b"]
    frame = PAIRS.with_columns(winner=winners).rename(dict(zip(old, sides + lengths, strict=True)))
    frame = frame.select(reversed(frame.columns))
    assert_same_fit(by_length(frame, left=sides[0], right=sides[1]), by_length(PAIRS))


def test_a_column_stays_with_its_side_when_the_sides_are_swapped():
    assert_same_fit(by_length(PAIRS, left="model_b", right="model_a"), by_length(PAIRS))


def test_the_sides_do_not_depend_on_who_won():
    # The column of winners then repeats a side's, on every row or on all but a few.
    frame = pairs_frame(3, count=1200).filter(winner="model_b").with_row_index()
    upset = pl.col("index") == 1
    winners = pl.when(upset).then("model_a").otherwise("model_b")
    frame = frame.select(winners.alias("winner"), "model_a", "model_b", "length_a", "length_b")
    swapped = pk.read(frame, left="model_b", right="model_a")
    assert_same_fit(pk.fit(swapped, covariates="length"), by_length(frame))


@pytest.mark.parametrize(
    ("sides", "lengths"),
    [
        (("home", "visitor"), ("length_home", "length_away")),
        (("white_player", "black_id"), ("white_length", "black_length")),
    ],
)
def test_one_word_keeps_a_column_with_its_swapped_side(sides, lengths):
    winners = pl.when(winner="model_a").then("model_a").otherwise("model_b")
    old = ["model_a", "model_b", "length_a", "length_b"]
    frame = PAIRS.with_columns(winner=winners).rename(dict(zip(old, sides + lengths, strict=True)))
    found = by_length(frame, left=sides[1], right=sides[0])
    assert_same_fit(found, by_length(PAIRS))
    (note,) = [note for note in found.notes if note.code == "covariate-sides"]
    assert f'"{lengths[0]}" for "{sides[0]}"' in note.message


def test_swapped_sides_with_marks_of_another_kind_are_refused():
    frame = PAIRS.rename({"length_a": "length_1", "length_b": "length_2"})
    swapped = {"left": "model_b", "right": "model_a"}
    assert "could belong to either" in refusal(frame, swapped, covariates="length")


def test_one_column_in_pairs_is_said_to_belong_to_neither_side():
    found = pk.fit(pk.read(pairs_frame(0, "geometric")), model="geometric", covariates="length_a")
    assert "covariate-of-ranking" in {note.code for note in found.notes}


def test_a_mark_in_a_number_follows_the_files_custom(tmp_path):
    path = tmp_path / "votes.csv"
    frame = PAIRS.with_columns(pl.col("length_a", "length_b").round(0) + 0.125)
    frame.write_csv(path, separator=";", decimal_comma=True)
    assert_same_fit(by_length(path), by_length(frame))
    frame.write_csv(path, separator=";")
    assert "could start decimals or group thousands" in refusal(path, covariates="length")


def test_columns_that_the_order_effect_passes_over_are_named():
    words = pl.int_range(pl.len()).mod(3).replace_strict({0: "late", 1: "mid", 2: "early"})
    assert 'the column "slot"' in refusal(LONG.with_columns(slot=words), order_effect=True)
    data = pk.read(PAIRS.with_columns(Neutral=pl.col("panel") < 9))
    with pytest.warns(match="--neutral"):
        pk.fit(data, order_effect=True)
    told = pk.fit(data, order_effect=True, neutral="Neutral")
    assert "unused-neutral" not in {note.code for note in told.notes}


def test_winners_and_losers_have_columns_and_no_slots():
    def of(role, name):
        first = (pl.col("winner") == "model_a") == (role == "winner")
        return pl.when(first).then(f"{name}_a").otherwise(f"{name}_b")

    roles = ("loser", "winner")
    frame = PAIRS.select(
        *(of(role, "model").alias(role) for role in roles),
        *(of(role, "length").alias(f"{role}_length") for role in roles),
    )
    assert_same_fit(by_length(frame), by_length(PAIRS))
    assert "which item came first" in refusal(frame, order_effect=True)
    lettered = frame.rename({"winner_length": "length_a", "loser_length": "length_b"})
    assert '"length_winner" and "length_loser"' in refusal(lettered, covariates="length")


def test_files_as_people_save_them(tmp_path):
    path = tmp_path / "votes.csv"
    PAIRS.write_csv(path, separator=";", decimal_comma=True)
    assert_same_fit(by_length(path), by_length(PAIRS))
    LONG.with_columns(pl.col("bold").replace_strict({1: "Yes", 0: "no"})).write_csv(path)
    assert_same_fit(*(pk.fit(pk.read(x), covariates=" BOLD") for x in (path, LONG)))
    LONG.with_columns(pl.col("bold").replace_strict({1: "T", 0: "F"})).write_csv(path)
    assert_same_fit(*(pk.fit(pk.read(x), covariates="bold") for x in (path, LONG)))
    assert_same_fit(by_length(PAIRS.to_pandas()), by_length(PAIRS))


def test_rows_left_out_keep_the_others_with_their_values():
    spoilt = PAIRS.head(1).with_columns(model_b="model_a", length_a=np.nan)
    assert_same_fit(by_length(pl.concat([spoilt, PAIRS]), duplicates="best"), by_length(PAIRS))
    assert_same_fit(by_length(LONG.sample(fraction=1, shuffle=True, seed=0)), by_length(LONG))


def test_the_slot_column_beats_the_order_of_rows():
    slotted = LONG.with_columns(slot=pl.int_range(pl.len()) % 3 + 1).sort("ranking", "rank")
    by_column, by_rows = (pk.fit(pk.read(x), order_effect=True) for x in (slotted, LONG))
    assert_same_fit(by_column, by_rows)
    assert [any(n.code == "slots-from-rows" for n in f.notes) for f in (by_column, by_rows)] == [
        0,
        1,
    ]
    assert "not that of the result" in refusal(slotted.drop("slot"), order_effect=True)


@pytest.mark.parametrize("cell", ["", "NA", "12o", "inf"])
@pytest.mark.parametrize(("frame", "column"), [(PAIRS, "length_b"), (LONG, "length")])
def test_a_bad_value_names_its_row(frame, column, cell, tmp_path):
    path = tmp_path / "votes.csv"
    frame.with_columns(frame[column].cast(str).scatter(10, cell)).write_csv(path)
    message = refusal(path, covariates="length")
    assert "votes.csv, line 12" in message
    assert column in message


@pytest.mark.parametrize("cell", [None, np.nan, np.inf])
def test_a_gap_in_a_frame_names_its_row(cell):
    message = refusal(
        PAIRS.with_columns(PAIRS["length_a"].clone().scatter(10, cell)), covariates="length"
    )
    assert message.startswith(f"{pk.read(PAIRS)._columns.locate(10)}: ")
    assert "length_a" in message


@pytest.mark.parametrize(
    ("frame", "options", "expected"),
    [
        (PAIRS, {"covariates": "size"}, '"size_a" and "size_b"'),
        (PAIRS.drop("length_b"), {"covariates": "length"}, 'found only "length_a"'),
        (PAIRS.with_columns(length_1=1, length_2=2), {"covariates": "length"}, "could be"),
        (LONG, {"covariates": "size"}, 'no column "size"'),
        (LONG, {"covariates": "length,length"}, "each named once"),
        (LONG, {"covariates": "length,"}, "each named once"),
        (LONG.with_columns(pl.col("length") * 1e200), {"covariates": "length"}, "other units"),
        (LONG, {"covariates": "item"}, "expected a number"),
        (LONG.with_columns(tags=pl.concat_list("bold")), {"covariates": "tags"}, "holds lists"),
        (PAIRS, {"neutral": "panel"}, "add --order-effect"),
        (PAIRS, {"order_effect": True, "neutral": "panel"}, "expected true or false"),
        (PAIRS.with_columns(n=True), {"order_effect": True, "neutral": "n"}, "on every row"),
        (LONG, {"order_effect": True, "neutral": "bold"}, "unlike the rest of its ranking"),
        (PAIRS, {"order_effect": True, "method": "mm"}, "use --method ml"),
        (PAIRS, {"covariates": "length", "method": "spectral"}, "use --method ml"),
        (LONG, {"covariates": "length", "method": "em", "model": "geometric"}, "use --method ml"),
    ],
)
def test_refusals(frame, options, expected):
    assert expected in refusal(frame, **options)


def test_rankings_with_no_values_to_give_are_refused():
    assert "no covariates" in refusal(LONG, {"unlisted": "below"}, covariates="length")
    lists = pk.Rankings.from_orderings([["a", "b"], ["b", "a"]])
    for options, expected in [
        ({"covariates": "x"}, "no columns"),
        ({"order_effect": True}, "first"),
    ]:
        with pytest.raises(pk.PlackettError, match=expected):
            pk.fit(lists, **options)


def test_a_fixed_first_slot_is_refused(shared, cli):
    result = cli("fit", shared / "data/arena-hard.jsonl", "--order-effect")
    assert result.exit_code == 2
    assert "one item always holds the first slot" in " ".join(result.stderr.split())


@pytest.mark.parametrize("prior", ["auto", "normal:1"])
@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("model", MODELS)
def test_what_cannot_be_identified_is_named_with_the_reason(model, size, prior):
    number = pl.col("item").str.slice(5).cast(float)
    frame = long_frame(1, model, size=size).with_columns(
        own=number**2, mixed=3 * pl.col("length") - pl.col("bold") + number, one=7
    )
    frame = frame.with_columns(rounded=pl.col("panel") * 0.1 + pl.col("length") - pl.col("length"))
    cases = {"own": "collinear with the items", "mixed": 'collinear with "length" and "bold"'}
    cases["one"] = "constant within"
    if not model.startswith("geometric"):
        cases |= {"panel": "constant within", "rounded": "constant within"}
    for name, reason in cases.items():
        message = refusal(frame, model=model, prior=prior, covariates=["length", "bold", name])
        assert f'"{name}" cannot be identified' in message
        assert reason in message


@pytest.mark.parametrize(
    ("rankings", "options"),
    [(1, {}), (1000, {}), (1, {"prior": "none"}), (1000, {"prior": "normal:1"}), (1, {"bound": 3})],
)
@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("model", MODELS)
def test_a_covariate_that_separates_is_named_however_rare(model, size, rankings, options):
    frame = long_frame(2, model, size=size, count=1000)
    # The reverse model reads from the last place, so there it marks a sole loser.
    end = pl.col("rank") == (str(size) if model.endswith("reverse") else "1")
    alone = end & (end.sum().over("ranking") == 1)
    frame = frame.with_columns(prize=alone & (alone.cum_sum() <= rankings))
    message = refusal(frame, model=model, covariates="length,prize", **options)
    assert '"prize" has no finite estimate, because it separates' in message


def test_covariates_that_separate_only_together_are_both_named():
    frame = LONG.with_columns(other=pl.col("length") - pl.col("rank").cast(float) * 5)
    message = refusal(frame, covariates="length,other")
    assert '"length" and "other" have no finite estimate' in message


def test_a_covariate_that_drifts_with_an_item_is_named_in_the_note():
    frame = pl.DataFrame(
        {"left": ["a", "a", "b"], "right": ["b", "b", "a"], "winner": ["left", "right", "left"]}
    ).with_columns(count=5)
    found = pk.fit(pk.read(frame), order_effect=True)
    (note,) = [note for note in found.notes if note.code == "no-maximum"]
    assert '"order_effect"' in note.message
    assert "separates" in refusal(frame, order_effect=True, prior="none")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"covariates": {"size": [1, 2]}}, 'no covariate "size"; it has length'),
        ({"covariates": {"length": [1]}}, "each of the 2 items"),
        ({"covariates": {"length": [1, np.nan]}}, "finite number"),
        ({"covariates": {"length": ["x", "y"]}}, "finite number"),
        ({"covariates": [1, 2]}, "must map"),
        ({"order_effect": True}, "no order effect"),
        ({"order_effect": "no"}, "True or False"),
        ({"features": PAIRS}, "no features"),
    ],
)
def test_predictions_refuse_what_the_fit_lacks(options, expected):
    with pytest.raises(pk.PlackettError, match=expected):
        by_length(PAIRS).predict(names(2), **options)


def test_a_set_has_no_order_for_covariates():
    with pytest.raises(pk.PlackettError, match="give a list"):
        by_length(PAIRS).predict(set(names(2)), covariates={"length": [1, 2]})


def test_a_field_file_gives_truth_values_and_its_misspelt_column_is_named(cli, tmp_path):
    found, (a, b) = pk.fit(pk.read(LONG), covariates="length,bold"), names(2)
    found.save(tmp_path / "fit")
    (tmp_path / "field.csv").write_text(f"item,bold,lenght\n{a},yes,300\n{b},no,100\n")
    result = cli("predict", tmp_path / "fit", "--field", tmp_path / "field.csv", "--format", "json")
    document = json.loads(result.stdout)
    odds = np.exp(found.contrast(a, b).estimate + found.coefficients["bold"]["estimate"])
    assert document["head_to_head"]["win"] == pytest.approx(odds / (1 + odds))
    notes = {note["code"]: note["message"] for note in document["notes"]}
    assert '"lenght"' in notes["unused-columns"]
    assert "length held equal" in notes["held-equal"]
