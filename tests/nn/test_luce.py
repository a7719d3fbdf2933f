import itertools
import math

import numpy as np
import pytest
from scipy.special import logsumexp

from plackett import PlackettError

torch = pytest.importorskip("torch", reason="PyTorch comes with the cells extra")

from plackett.nn import luce_nll  # noqa: E402


def plain_nll(scores, ranks, top=None):
    ordered = scores[np.argsort(ranks)]
    stages = range(int(np.isfinite(ranks).sum()))[:top]
    return sum(logsumexp(ordered[stage:]) - ordered[stage] for stage in stages)


def lists():
    random = np.random.default_rng(0)
    ranks = random.normal(size=(6, 7))
    ranks[2, :3] = np.inf
    mask = random.random(ranks.shape) < 0.7
    mask[0], mask[1] = False, np.arange(7) == 3
    return random.normal(0, 2, ranks.shape), ranks, mask


@pytest.mark.parametrize("top", [None, 1, 3, 99])
def test_padding_tails_and_top_equal_the_plain_formula(top):
    scores, ranks, mask = lists()
    padded = torch.tensor(np.where(mask, scores, np.nan), requires_grad=True)
    values = luce_nll(padded, np.where(mask, ranks, np.nan), mask, top=top)
    expected = [plain_nll(s[m], r[m], top) for s, r, m in zip(scores, ranks, mask, strict=True)]
    np.testing.assert_allclose(values.detach(), expected, atol=1e-12)
    values.sum().backward()
    assert padded.grad.isfinite().all() and (padded.grad[~mask] == 0).all()


def test_all_orders_have_probability_one():
    scores = torch.tensor([0.3, -1.0, 2.0, 0.1], dtype=torch.float64).expand(24, 4)
    total = luce_nll(scores, list(itertools.permutations(range(4)))).neg().exp().sum()
    assert total.item() == pytest.approx(1, abs=1e-12)


def test_a_pair_is_bradley_terry():
    assert luce_nll(torch.tensor([[math.log(3), 0]]), [[1, 2]]).exp().item() == pytest.approx(4 / 3)


@pytest.mark.parametrize("top", [None, 2])
def test_the_gradient(top):
    scores, ranks, mask = lists()
    point = (torch.tensor(scores, requires_grad=True),)
    assert torch.autograd.gradcheck(lambda x: luce_nll(x, ranks, mask, top=top), point)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("scale", "shift"), [(1, 1e4), (300, 0)])
def test_large_scores_are_safe_in_low_precision(dtype, scale, shift):
    scores, ranks, mask = lists()
    scores = torch.tensor(scores * scale + shift).to(dtype).requires_grad_()
    values = luce_nll(scores, ranks, mask)
    values.sum().backward()
    exact = luce_nll(scores.double(), ranks, mask)
    torch.testing.assert_close(values, exact.float(), rtol=1e-5, atol=1e-4)
    assert scores.grad.isfinite().all()


@pytest.mark.parametrize("score", [1e4, 1e9])
def test_a_runaway_winner_leaves_the_later_stages(score):
    value = luce_nll(torch.tensor([[score, 0, 1]]), [[1, 2, 3]])
    assert value.dtype == torch.float32
    assert value.item() == pytest.approx(math.log(1 + math.e), rel=1e-6)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("last", [[3, 4], [math.inf, math.inf]])
def test_a_score_of_minus_infinity_is_never_chosen(dtype, last):
    scores = torch.tensor([[math.log(3), 0, -math.inf, -math.inf]], dtype=dtype, requires_grad=True)
    value = luce_nll(scores, [[1, 2, *last]])
    value.backward()
    assert value.item() == pytest.approx(math.log(4 / 3))
    assert scores.grad[0].tolist() == pytest.approx([-0.25, 0.25, 0, 0])
    assert luce_nll(scores, [[1, 3, 2, 4]]).item() == math.inf


def test_only_the_order_goes_to_the_device_of_the_scores():
    scores, ranks, mask = lists()
    values = luce_nll(torch.tensor(scores, device="meta"), ranks, mask)
    assert (values.device.type, values.shape) == ("meta", (6,))


def test_a_tie_is_refused_only_where_it_counts():
    scores, ranks = torch.zeros(1, 4), [[2, 1, 2, 5]]
    assert luce_nll(scores, ranks, top=1).item() == pytest.approx(math.log(4))
    assert luce_nll(scores, ranks, [1, 1, 0, 1]).item() == pytest.approx(math.log(6))
    for top in (None, 2):
        with pytest.raises(PlackettError, match=r"\[0, 0\] and ranks\[0, 2\] .*efron"):
            luce_nll(scores, ranks, top=top)


def plain_efron(scores, ranks, top=None):
    total, place = 0.0, 0
    for rank in np.unique(ranks[np.isfinite(ranks)]):
        tied, later = scores[ranks == rank], np.exp(scores[ranks > rank]).sum()
        for gone in range(len(tied)):
            if (place := place + 1) <= (top or place):
                total += np.log(later + (1 - gone / len(tied)) * np.exp(tied).sum()) - tied.mean()
    return total


@pytest.mark.parametrize("top", [None, 1, 3])
def test_efron_equals_the_plain_formula_and_no_shift_changes_it(top):
    scores, ranks, mask = lists()
    ranks = ranks.round()
    expected = [plain_efron(s[m], r[m], top) for s, r, m in zip(scores, ranks, mask, strict=True)]

    def loss(x):
        return luce_nll(x, ranks, mask, top=top, ties="efron")

    for shift in (0, 5, -2000):
        np.testing.assert_allclose(loss(torch.tensor(scores + shift)), expected, atol=1e-10)
    point = (torch.tensor(scores, requires_grad=True),)
    assert torch.autograd.gradcheck(loss, point) and torch.autograd.gradgradcheck(loss, point)


def test_efron_has_second_derivatives_beside_items_that_are_never_chosen():
    def loss(x):
        scores = torch.cat([x, torch.tensor([[-5e3, -math.inf]])], 1)
        return luce_nll(scores, [1, 2, 2, math.inf, math.inf], ties="efron")

    point = torch.tensor([[0.3, -1.0, 2.0]], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradgradcheck(loss, (point,))


def test_efron_changes_nothing_without_ties():
    scores, ranks, mask = lists()
    given = torch.tensor(scores), ranks, mask
    torch.testing.assert_close(luce_nll(*given, ties="efron"), luce_nll(*given))


def test_a_tied_pair_is_a_win_and_a_loss_and_lifts_neither():
    scores = torch.tensor([[0.7, -0.4]], requires_grad=True)
    value = luce_nll(scores, [1, 1], ties="efron")
    both = luce_nll(scores, [1, 2]) + luce_nll(scores, [2, 1])
    assert value.item() == pytest.approx(both.item() - math.log(2))
    value.backward()
    assert scores.grad[0].tolist() == pytest.approx([math.tanh(0.55), -math.tanh(0.55)])


def test_efron_is_safe_with_extreme_scores():
    scores = torch.tensor([[1e4, 1e4, 0, 0, -math.inf, -math.inf]], requires_grad=True)
    value = luce_nll(scores, [1, 1, 2, 2, 3, 3], ties="efron")
    value.backward()
    assert value.item() == pytest.approx(2 * math.log(2))
    assert scores.grad.abs().max() < 1e-6
    assert luce_nll(scores, [1, 1, 2, 2, 2, 3], ties="efron").item() == math.inf


@pytest.mark.parametrize("top", [None, 2])
@pytest.mark.parametrize("ranks", [None, np.arange(7), torch.arange(7)[None]])
def test_ranks_broadcast_and_none_means_best_first(ranks, top):
    scores, _, mask = lists()
    padded = torch.tensor(np.where(mask, scores, np.nan), requires_grad=True)
    values = luce_nll(padded, ranks, mask, top=top)
    expected = [plain_nll(s[m], np.arange(m.sum()), top) for s, m in zip(scores, mask, strict=True)]
    np.testing.assert_allclose(values.detach(), expected, atol=1e-12)
    values.sum().backward()
    assert padded.grad.isfinite().all() and (padded.grad[~mask] == 0).all()


@pytest.mark.parametrize(
    ("ranks", "top", "message"),
    [
        ([[1, math.nan]], None, r"ranks\[0, 1\] is nan"),
        ([[1, 2, 3]], None, r"ranks has the shape \(1, 3\)"),
        ([[1, 2]], 0, 'top is "0"'),
    ],
)
def test_bad_arguments_are_refused(ranks, top, message):
    with pytest.raises(PlackettError, match=message):
        luce_nll(torch.zeros(1, 2), ranks, top=top)
