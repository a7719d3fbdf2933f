"""The losses on a GPU. The CPU always runs the same tests, with the code that a GPU would run."""

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="PyTorch comes with the cells extra")

from plackett.nn import Buckets, GeometricLoss, LuceLoss, geometric_nll, luce_nll  # noqa: E402
from tests.nn.devices import DEVICES, deterministic  # noqa: E402
from tests.nn.test_geometric import cells  # noqa: E402

pytestmark = [pytest.mark.parametrize("device", DEVICES)]

FORMS = {
    "small counts": lambda x: x,
    "large counts": lambda x: x * 100,
    "logarithms": torch.log1p,
}


def with_gradient(loss, outputs, *arguments, **options):
    outputs = outputs.clone().requires_grad_()
    values = loss(outputs, *arguments, **options)
    assert values.device == outputs.device
    return values.detach().cpu(), torch.autograd.grad(values.sum(), outputs)[0].cpu()


def assert_close(found, expected):
    # Float32 against float64, over sums of 2,000 terms.
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4, check_dtype=False)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shift", [0, -150])
def test_the_geometric_loss_agrees_with_the_cpu(device, form, shift, request):
    logits, counts = cells(8, 2000)
    logits, counts, mask = (logits + shift).float(), counts.float(), torch.arange(2000) % 7 > 0
    expected = with_gradient(geometric_nll, logits.double(), counts, mask)
    prepared = Buckets.from_counts(counts, mask)
    request.getfixturevalue("no_kernels")
    values, logits = FORMS[form](counts), logits.to(device)
    for given in ((values, mask), (values.to(device), mask.to(device)), (prepared.to(device),)):
        assert_close(with_gradient(geometric_nll, logits, *given), expected)


@pytest.mark.parametrize("top", [None, 3])
def test_the_listwise_loss_agrees_with_the_cpu(device, top):
    scores, grades = (x.float() for x in cells(8, 30))
    mask = torch.arange(30) % 7 > 0
    for ranks in (-grades, None):
        expected = with_gradient(luce_nll, scores.double(), ranks, mask, top=top, ties="efron")
        ranks = None if ranks is None else ranks.to(device)
        found = with_gradient(luce_nll, scores.to(device), ranks, mask, top=top, ties="efron")
        assert_close(found, expected)


@pytest.mark.parametrize("loss", [GeometricLoss("none"), LuceLoss("none", ties="efron")])
def test_bfloat16_autocast_leaves_the_loss_in_float32(device, loss, request):
    weights, counts = (x.float() for x in cells(4, 2000))
    expected = with_gradient(loss, weights.bfloat16().double(), counts)
    request.getfixturevalue("no_kernels")
    weights = weights.to(device).requires_grad_()
    with torch.autocast(device, torch.bfloat16):
        outputs = torch.eye(4, device=device) @ weights
        values = loss(outputs, counts.to(device))
    values.sum().backward()
    assert (outputs.dtype, values.dtype) == (torch.bfloat16, torch.float32)
    assert_close(values.detach().cpu(), expected[0])
    # The gradient passes through bfloat16, which keeps 8 bits.
    np.testing.assert_allclose(weights.grad.cpu(), expected[1], rtol=2**-7, atol=1e-4)


@pytest.mark.parametrize("loss", [GeometricLoss("none"), LuceLoss("none", ties="efron")])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shift", [0, -150])
def test_deterministic_mode_gives_the_same_bits(device, loss, form, shift, no_kernels):
    outputs, counts = (x.float().to(device) for x in cells(16, 2000))
    with deterministic():
        first, again = (with_gradient(loss, outputs + shift, FORMS[form](counts)) for _ in "ab")
    torch.testing.assert_close(first, again, rtol=0, atol=0)


@pytest.mark.parametrize("kernels", [True, False])
def test_prepared_buckets_compile_to_one_graph_for_every_minibatch(device, kernels, request):
    if not kernels:
        request.getfixturevalue("no_kernels")
    logits, counts = (x.float() for x in cells(12, 200))
    logits[9] -= 200
    mask = torch.arange(200) % 7 > 0
    buckets = Buckets.from_counts(counts.log1p(), mask).to(device)
    torch.compiler.reset()
    # Tracing, with its backward pass, needs no C++ compiler.
    loss = torch.compile(GeometricLoss("none"), fullgraph=True, backend="aot_eager")
    for rows, stance in ((slice(0, 6), "default"), (slice(6, 12), "fail_on_recompile")):
        with torch.compiler.set_stance(stance):
            found = with_gradient(loss, logits[rows].to(device), buckets[rows])
        assert_close(found, with_gradient(geometric_nll, logits[rows].double(), counts[rows], mask))


def test_lists_that_are_best_first_compile_to_one_graph(device):
    scores = cells(6, 4)[0].float()
    loss = torch.compile(LuceLoss("none"), fullgraph=True, backend="aot_eager")
    expected = with_gradient(luce_nll, scores.double(), [1, 2, 3, 4])
    assert_close(with_gradient(loss, scores.to(device)), expected)
