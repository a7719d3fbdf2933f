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
