import plackett as pk
from plackett.reporting.answer import answer
from tests.reporting.examples import ladder, pairs, two_leagues


def verdict(data, *, sound_errors=True, **options):
    fit = pk.fit(data, **options)
    return answer(fit.table(), converged=fit.converged, sound_errors=sound_errors)


def test_a_clear_lead_is_called_one():
    found = verdict(ladder("abc", 300, 100))
    assert (found.headline, found.rivals) == ("a leads", ())
    assert "ahead of all 2 others" in found.details[0]


def test_the_same_shares_from_less_data_name_the_rivals():
    found = verdict(ladder("abc", 3, 2))
    assert found.headline == "a has the highest score, but 2 others cannot be ruled out"
    assert found.rivals == ("b", "c")


def test_only_those_that_could_be_first_are_rivals():
    found = verdict(pairs({("a", "b"): 51, ("b", "a"): 49, ("b", "c"): 90, ("c", "b"): 10}))
    assert found.headline == "a has the highest score, but cannot be told apart from b"
    assert found.rivals == ("b",)
    assert "from 1 of the 2 others" in found.details[0]


def test_a_gap_that_only_its_own_interval_shows_is_no_lead():
    results = {("a", "b"): 61, ("b", "a"): 39}
    results |= {pair: 50 for x in "cdefgh" for pair in (("b", x), (x, "b"))}
    assert pk.fit(pairs(results)).contrast("a", "b").lower > 0
    assert "b" in verdict(pairs(results)).rivals


def test_equal_scores_name_no_one_first():
    assert (
        verdict(ladder("ab", 9, 9)).headline == "No clear leader: a and b share the highest score"
    )


def test_a_leader_with_one_race_is_not_believed(shared):
    found = verdict(pk.read(shared / "data/nascar-83.csv"))
    assert found.headline == "No clear leader: PJ Jones has the highest score, from only 1 ranking"
    assert "Mark Martin scores highest, from 36 rankings" in found.details[0]


def test_one_race_is_no_lead_even_if_its_interval_says_so():
    table = pk.fit(ladder("abc", 300, 100)).table().with_columns(n=1)
    assert answer(table, converged=True, sound_errors=True).headline.startswith("No clear leader")


def test_without_errors_sound_errors_or_convergence_no_one_leads():
    data = ladder("abc", 300, 100)
    assert verdict(data, errors="none").headline.endswith("which may be chance")
    assert verdict(data, sound_errors=False).headline.endswith("the intervals are in doubt")
    assert verdict(data, method="mm", max_iterations=1).headline.startswith("No answer")


def test_each_component_has_its_own_answer():
    found = verdict(two_leagues())
    assert found.headline.startswith("No overall leader: the items fall into 2 groups")
    assert [part.headline for part in found.parts] == [
        "a leads",
        "x has the highest score, but cannot be told apart from y",
    ]


def test_a_few_stragglers_do_not_take_the_answer_from_the_main_group():
    main = {pair: n for x in range(20) for pair, n in ((("a", f"b{x}"), 90), ((f"b{x}", "a"), 10))}
    found = verdict(pairs(main | {("x", "y"): 2, ("y", "x"): 1}))
    assert found.headline == "a leads (in the main group)"
    assert "leaves aside 2 items in 1 small group" in found.details[0]
    busy = verdict(pairs(main | {("x", "y"): 900, ("y", "x"): 100}))
    assert busy.headline.startswith("No overall leader")


def test_doubtful_intervals_are_not_used_to_count_who_is_behind():
    found = verdict(pairs({(7, 8): 51, (8, 7): 49, (8, 9): 90, (9, 8): 10}), sound_errors=False)
    assert found.headline == "7 has the highest score, but the intervals are in doubt"
    assert found.rivals == ("8",)
    assert "told apart" not in " ".join(found.details)


def test_groups_without_a_rank_are_counted_but_get_no_answer():
    met = {("a", "b"): 90, ("b", "a"): 10, ("x", "y"): 60, ("y", "x"): 50, ("p", "q"): 1}
    found = verdict(pairs(met), min_rankings=10)
    assert "3 groups" in found.headline
    assert [part.group for part in found.parts] == [1, 3]  # p and q are the second.
    assert found.details[-1] == "Each answer is among those with enough results."
