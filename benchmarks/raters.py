"""Segments, reliability, trees and respondents: their speed, and their answers on real data."""

import json
import tracemalloc
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

import plackett as pk
from benchmarks.measure import DATA, Figure, seconds, show
from benchmarks.rater_panels import answers, panel, reliabilities

REFERENCE = DATA.parent / "reference" / "raters"


def _timed(work: str, fit: Callable[[], object], most: float, repeats: int = 3) -> Figure:
    taken = seconds(lambda: fit().table(), repeats=repeats, warm=repeats > 1)
    return Figure(work, f"{taken:.2f} s", f"{most:g} s", taken <= most)


def segments() -> Iterator[Figure]:
    apa = pk.read(DATA / "preflib/apa.soi", unlisted="below")
    work = "3 segments of the APA election's 18,723 ballots, ten starts, with errors"
    yield _timed(work, lambda: pk.segments(apa, n_segments=3, prior="none"), 0.5)
    dublin = pk.read(DATA / "preflib/dublin-north.soi", unlisted="below")
    taken = seconds(lambda: pk.segments(dublin, n_segments=4).table(), repeats=1, warm=False)
    yield Figure("4 segments of Dublin North's 43,942 ballots, the same", f"{taken:.1f} s")


def reversed_workers(seed: int = 0) -> tuple[pl.DataFrame, list[str]]:
    """The reading levels' votes with those of 30% of the workers turned round, and who they are."""
    votes = pl.read_csv(DATA / "raters/reading-level.csv")
    workers = votes["rater"].unique(maintain_order=True).to_numpy()
    chosen = np.random.default_rng(seed).permutation(workers)[: round(0.3 * len(workers))].tolist()
    turned = pl.when(pl.col("rater").is_in(chosen))
    sides = {
        "winner": turned.then("loser").otherwise("winner"),
        "loser": turned.then("winner").otherwise("loser"),
    }
    return votes.with_columns(**sides), chosen


def share_in_order(scores: dict) -> float:
    """Of the pairs of passages whose true levels differ."""
    items, levels = pl.read_csv(DATA / "raters/reading-level-truth.csv")
    values = np.array([scores[item] for item in items])
    return float((values[:, None] > values)[levels.to_numpy()[:, None] > levels.to_numpy()].mean())


def flagged_shares(result: pk.Reliability, turned: list[str]) -> tuple[float, float]:
    """Of the workers who were reversed, and of the rest."""
    raters = result.raters()
    flagged, is_turned = raters["contrary"] > 0.5, raters["rater"].is_in(turned)
    return flagged.filter(is_turned).mean(), flagged.filter(~is_turned).mean()


def held_out_votes() -> tuple[float, float]:
    """The log loss of every fourth decided vote, by reliability and by a plain fit."""
    votes = pl.read_csv(DATA / "llmfao.csv").filter(pl.col("winner") != "tie")
    is_out = pl.int_range(pl.len()) % 4 == 0
    data = pk.read(votes.filter(~is_out))
    result, plain, chances = pk.reliability(data, rater="worker"), pk.fit(data), []
    for *pair, winner, worker in votes.filter(is_out)["left", "right", "winner", "worker"].rows():
        pair = pair if winner == "left" else pair[::-1]
        chances.append(
            [result.head_to_head(*pair, rater=worker).win, plain.head_to_head(*pair).win]
        )
    return tuple(-np.log(chances).mean(axis=0))


def reliability() -> Iterator[Figure]:
    from crowdkit.aggregation import NoisyBradleyTerry

    votes, turned = reversed_workers()
    # The sides were not recorded, and the peer would learn that the left one always wins.
    swap = pl.when(pl.Series(np.random.default_rng(0).random(len(votes)) < 0.5))
    sides = {
        "left": swap.then("loser").otherwise("winner"),
        "right": swap.then("winner").otherwise("loser"),
    }
    theirs = votes.select(worker="rater", label="winner", **sides).to_pandas()
    result, peer = pk.reliability(pk.read(votes), rater="rater"), NoisyBradleyTerry()
    own = seconds(lambda: pk.reliability(pk.read(votes), rater="rater").scores, repeats=3)
    other = seconds(lambda: peer.fit(theirs), repeats=1, warm=False)
    work = "reliability on the reading levels (Chen et al. 2013), 30% of the workers reversed"
    yield Figure(
        f"{work}: frame to scores",
        f"{other / own:.0f} times crowd-kit's `NoisyBradleyTerry` ({own:.2f} s, {other:.1f} s)",
        "10 times",
        other / own >= 10,
    )
    share = share_in_order(dict(zip(result.items, result.scores, strict=True)))
    caught, wronged = flagged_shares(result, turned)
    yield Figure(
        f"{work}: pairs of passages in order",
        f"{share:.3f} (crowd-kit: {share_in_order(peer.scores_.to_dict()):.3f}); flagged "
        f"{caught:.0%} of those workers and {wronged:.1%} of the rest",
        "0.68; 75%, and at most 4%",
        share >= 0.68 and caught >= 0.75 and wronged <= 0.04,
    )
    loss, plain = held_out_votes()
    work = "reliability on LLMFAO without ties: log loss of every fourth vote, held out"
    yield Figure(work, f"{loss:.3f} (a plain fit: {plain:.3f})", "0.535", loss <= 0.535)
    for n_items, model in ((100, "davidson"), (1000, "luce")):
        rng = np.random.default_rng(0)
        scores = np.outer(reliabilities(4000, rng), rng.normal(size=n_items))
        data = panel(scores, 50, 2, rng, model=model)
        work = f"reliability, 200,000 votes by 4,000 raters on {n_items:,} items, {model}, errors"
        yield _timed(work, lambda data=data: pk.reliability(data, rater="rater"), 8, repeats=1)


def many_raters(count: int) -> pk.Rankings:
    """Rankings of 4 of 10 items, whose scores change with age and, among the old, with region."""
    rng = np.random.default_rng(0)
    age, region = rng.uniform(18, 80, count), rng.integers(6, size=count)
    traits = {"rater": np.arange(count), "age": age, "region": np.array(list("abcdef"))[region]}
    traits |= {f"noise{at}": rng.normal(size=count) for at in range(3)}
    scores = rng.normal(0, 0.5, (3, 10))[(age > 50) * (1 + (region < 2))]
    return pk.read(answers(scores, 1, 4, rng).join(pl.DataFrame(traits), "rater"))


def tree() -> Iterator[Figure]:
    beans = pk.read(DATA / "beans-tricot.csv", versus="Local")
    options = {"on": "season,year,maxTN", "rater": "source_row", "max_depth": 2}
    work = "a tree of the bean trials' 842 farmers (van Etten et al.), with errors"
    yield _timed(work, lambda: pk.tree(beans, **options), 0.3)
    data, on = many_raters(100_000), "age,region,noise0,noise1,noise2"
    work = "a tree of 100,000 raters on five columns"
    yield _timed(work, lambda: pk.tree(data, on=on, rater="rater"), 8, repeats=1)


def issues_study() -> tuple[pk.Rankings, pl.DataFrame]:
    """The tasks to fit, and those held out."""
    tasks = pl.read_csv(DATA / "best-worst-issues.csv")
    is_out = (pl.col("id") + pl.col("block")) % 13 <= 2
    return pk.read(tasks.filter(~is_out)), tasks.filter(is_out)


def held_out_tasks(result: pk.Respondents, tasks: pl.DataFrame) -> tuple[float, float, float]:
    """The log loss of a best-worst answer, how often the best is named, and the correlation of
    raters' departures from the mean with bayesm's."""
    chances, hits = [], []
    answered = tasks.sort("value", descending=True).group_by("id", "block").agg("issue")
    for rater, _, (best, one, other, worst) in answered.rows():
        orders = [best, one, other, worst], [best, other, one, worst]
        chances.append(sum(result.probability(order, rater=rater) for order in orders))
        hits.append(result.predict(orders[0], rater=rater)["win"].arg_max() == 0)
    reference = json.loads((REFERENCE / "respondents.json").read_text())
    own = result.raters().pivot("item", index="rater", values="score").sort("rater")
    both = own[reference["items"]].to_numpy(), np.array(reference["bayesm"]["respondent_scores"])
    correlation = np.corrcoef([(scores - scores.mean(axis=0)).ravel() for scores in both])[0, 1]
    return -np.log(chances).mean(), np.mean(hits), correlation


def respondents() -> Iterator[Figure]:
    data, held_out = issues_study()
    work = "respondents of the issues study (Mark White), 350 raters with 10 best-worst tasks"
    yield _timed(work, lambda: pk.respondents(data, rater="id"), 3)
    loss, hit, correlation = held_out_tasks(pk.respondents(data, rater="id"), held_out)
    yield Figure(
        f"{work}: 3 more held out",
        f"log loss {loss:.3f}, best named {hit:.3f}, correlation with bayesm {correlation:.3f}",
        "1.63, 0.65 and 0.99",
        loss <= 1.63 and hit >= 0.65 and correlation >= 0.99,
    )


def memory() -> Iterator[Figure]:
    verbs = {
        "segments": lambda data: pk.segments(data, rater="rater", n_segments=2),
        "reliability": lambda data: pk.reliability(data, rater="rater"),
        "respondents": lambda data: pk.respondents(data, rater="rater"),
    }
    peaks: dict[str, list[float]] = {name: [] for name in verbs}
    for count in (2000, 8000):
        rng = np.random.default_rng(0)
        scores = rng.normal(size=(2, 12))[rng.integers(2, size=count)]
        data = panel(scores + rng.normal(size=(count, 12)), 5, 4, rng)
        for name, verb in verbs.items():
            tracemalloc.start()
            verb(data)
            peaks[name].append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
    for name, (small, large) in peaks.items():
        work = f"{name}: memory of arrays, from 40,000 entries to 160,000"
        yield Figure(work, f"{small:.0f} MB to {large:.0f} MB", "linear", large <= 4.4 * small)


def run() -> Iterator[Figure]:
    with warnings.catch_warnings(action="ignore", category=pk.PlackettWarning):
        for part in (segments, reliability, tree, respondents, memory):
            yield from part()


if __name__ == "__main__":
    show(run())
