import itertools
import math

import numpy as np
import pytest
from scipy.sparse import coo_matrix, csc_array, csr_matrix

from plackett import PlackettError

torch = pytest.importorskip("torch", reason="PyTorch comes with the cells extra")

from plackett.nn import Buckets, geometric_nll, kernels, luce_nll  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Sparse CS. tensor support is in beta")


@pytest.fixture(autouse=True, params=["kernels", "no_kernels"])
def each_way(request):
    if request.param == "no_kernels":
        request.getfixturevalue("no_kernels")


def plain_nll(logits, counts):
    """One cell, a stage at a time."""
    total = 0.0
    for count in np.unique(counts):
        rate = np.logaddexp(0, logits[counts >= count]).sum()
        total += rate + np.log(-np.expm1(-rate)) - logits[counts == count].sum()
    return total


def cells(n_cells=6, n_genes=80, seed=0):
    """Ordinary cells, then one with only zeros, one with none, and one with a single zero."""
    random = np.random.default_rng(seed)
    counts = random.poisson(random.gamma(0.7, 1, (n_cells, n_genes))).astype(float)
    counts[-3] = 0
    counts[-2:] += 1
    counts[-1, 0] = 0
    return torch.tensor(random.normal(0, 2, counts.shape)), torch.tensor(counts)


def with_gradient(logits, *arguments, **options):
    logits = logits.clone().requires_grad_()
    values = geometric_nll(logits, *arguments, **options)
    return values.detach(), torch.autograd.grad(values.sum(), logits)[0]


def assert_same(found, expected, tolerance=1e-10):
    torch.testing.assert_close(found, expected, rtol=tolerance, atol=tolerance, check_dtype=False)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("shift", [0, -30, -45, -200, 50])
def test_it_equals_the_plain_formula(descending, shift):
    logits, counts = cells()
    keys = (-counts if descending else counts).numpy()
    expected = [plain_nll(*cell) for cell in zip(logits.numpy() + shift, keys, strict=True)]
    found = geometric_nll(logits + shift, counts, descending=descending)
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-9)


@pytest.mark.parametrize("descending", [False, True])
def test_the_75_weak_orders_of_four_genes_have_probability_one(descending):
    orders = [o for o in itertools.product(range(4), repeat=4) if len(set(o)) == max(o) + 1]
    logits = torch.tensor([0.3, -1.0, 2.0, -0.2], dtype=torch.float64).expand(75, 4)
    total = geometric_nll(logits, orders, descending=descending).neg().exp().sum()
    assert total.item() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("shift", [0, -60])
@pytest.mark.parametrize("masked", [False, True])
def test_first_and_second_derivatives(shift, masked):
    logits, counts = cells(4, 7)
    mask = torch.arange(7) != 2 if masked else None
    point = ((logits + shift).requires_grad_(),)
    assert torch.autograd.gradcheck(lambda x: geometric_nll(x, counts, mask), point)
    assert torch.autograd.gradgradcheck(lambda x: geometric_nll(x, counts, mask), point)


@pytest.mark.parametrize(
    "transform",
    [
        torch.log1p,
        torch.sqrt,
        lambda x: x + 1,
        lambda x: x + 0.5,
        lambda x: x * 20,
        lambda x: x * 1e9,
        lambda x: 1 + x * 1e-12,
        lambda x: x / (1 + x.sum(1, keepdim=True)),
    ],
)
def test_an_increasing_transform_changes_nothing(transform):
    logits, counts = cells()
    assert_same(with_gradient(logits, transform(counts)), with_gradient(logits, counts))


FORMS = {
    "int32": lambda x: x.int(),
    "uint16": lambda x: x.numpy().astype(np.uint16),
    "half": lambda x: x.half(),
    "lists": lambda x: x.tolist(),
    "coo": lambda x: x.to_sparse(),
    "hybrid": lambda x: x.to_sparse(1),
    "csr": lambda x: x.to_sparse_csr(),
    "normalised csr": lambda x: x.log1p().to_sparse_csr(),
    "scipy csr": lambda x: csr_matrix(x.numpy()),
    "scipy csc": lambda x: csc_array(x.numpy().astype(np.uint32)),
    "stored zeros": lambda x: coo_matrix(
        (x.sqrt().numpy().ravel(), tuple(np.indices(x.shape).reshape(2, -1)))
    ),
    "prepared": Buckets.from_counts,
    "prepared from sparse": lambda x: Buckets.from_counts(csr_matrix(x.numpy())).to("cpu"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_counts_gives_the_same(form):
    logits, counts = cells()
    assert_same(with_gradient(logits, FORMS[form](counts)), with_gradient(logits, counts))


def test_prepared_buckets_give_minibatches():
    logits, counts = cells()
    mask = torch.rand(counts.shape, generator=torch.Generator().manual_seed(0)) < 0.8
    buckets = Buckets.from_counts(counts, mask, descending=True)
    expected = geometric_nll(logits, counts, mask, descending=True)
    assert (len(buckets), repr(buckets)) == (6, "<Buckets: 6 cells by 80 genes>")
    for rows in ([4, 0], slice(1, 3), np.array([5]), torch.tensor([2, 2])):
        assert_same(geometric_nll(logits[rows], buckets[rows]), expected[rows])
    assert_same(geometric_nll(logits[[3]], buckets[3]), expected[[3]])


@pytest.mark.parametrize("form", [torch.clone, torch.log1p, lambda x: x.to_sparse()])
@pytest.mark.parametrize("shift", [0, -200])
def test_a_masked_gene_is_absent_whatever_it_holds(form, shift):
    logits, counts = cells()
    logits += shift
    mask = torch.rand(counts.shape, generator=torch.Generator().manual_seed(0)) < 0.7
    mask[0], mask[1] = False, counts[1] > 0
    spoilt = logits.where(mask, math.nan), form(counts.where(mask, math.nan))
    values, gradient = with_gradient(*spoilt, mask)
    expected = [
        plain_nll(x[m].numpy(), c[m].numpy()) for x, c, m in zip(logits, counts, mask, strict=True)
    ]
    np.testing.assert_allclose(values, expected, rtol=1e-12, atol=1e-9)
    assert gradient.isfinite().all() and (gradient[~mask] == 0).all()


def test_a_mask_of_genes_applies_to_every_cell():
    logits, counts = cells()
    mask = np.arange(80) % 3 > 0
    expected = geometric_nll(logits[:, mask], counts[:, mask])
    assert_same(geometric_nll(logits, counts, mask.astype(int)), expected)


@pytest.mark.parametrize("shift", [0, 12, -12, -35, -150, 1000])
def test_float32_is_accurate_at_20000_genes(shift):
    logits, counts = cells(5, 20_000)
    logits = (logits + shift).float()
    values, gradient = with_gradient(logits, counts)
    exact_values, exact_gradient = with_gradient(logits.double(), counts)
    assert values.dtype == torch.float32
    # A bucket's rates are added one after another, which loses about 1e-5 at this length.
    np.testing.assert_allclose(values, exact_values, rtol=1e-4, atol=1e-3)
    np.testing.assert_allclose(gradient, exact_gradient, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_does_not_lower_the_precision_of_the_loss(dtype):
    weights, counts = cells(4, 20_000)
    weights = (weights + 5).float().requires_grad_()
    with torch.autocast("cpu", dtype):
        logits = torch.eye(4) @ weights
        values = geometric_nll(logits, counts)
    values.sum().backward()
    assert (logits.dtype, values.dtype) == (dtype, torch.float32)
    assert_same(values, geometric_nll(logits.double(), counts), 1e-4)
    assert weights.grad.isfinite().all()


@pytest.mark.parametrize("logit", [-1e4, -1e9, torch.finfo(torch.float32).min])
def test_a_last_gene_that_is_never_chosen_leaves_the_rest_of_the_loss(logit):
    value, gradient = with_gradient(torch.tensor([[0, 1, logit]]), [[0, 1, 2]])
    # The first tick that chooses anything chooses the first gene alone; the rest is certain.
    passed = 1 / (1 + math.e)
    assert value.item() == pytest.approx(-math.log(0.5 * passed / (1 - 0.5 * passed)), rel=1e-6)
    assert value.dtype == torch.float32 and gradient[0, 2] == 0


def test_equal_faint_logits_give_every_order_the_same_chance():
    value = geometric_nll(torch.full((1, 3), -1e9), [[0, 1, 2]])
    assert value.item() == pytest.approx(math.log(6), rel=1e-6)


@pytest.mark.parametrize("form", [np.array, np.log1p, csr_matrix])
def test_the_default_device_is_not_used(form):
    logits, counts = cells()
    logits[0] -= 100
    mask = np.arange(80) % 3 > 0
    expected = geometric_nll(logits, counts, mask)
    with torch.device("meta"):
        found = geometric_nll(logits, form(counts.numpy()), mask)
    assert_same(found, expected)


def test_a_mask_may_be_sparse_and_buckets_keep_their_own():
    logits, counts = cells()
    mask = counts > 0
    expected, buckets = geometric_nll(logits, counts, mask), Buckets.from_counts(counts, mask)
    assert_same(geometric_nll(logits, counts, mask.to_sparse()), expected)
    mask.fill_(True)
    assert_same(geometric_nll(logits, buckets), expected)


def test_more_buckets_than_two_bytes_can_number():
    logits = torch.linspace(-50, -52, 40_000, dtype=torch.float64)[None]
    ranks = torch.arange(40_000)[None]
    # Without ties, and as θ goes to 0, the model is Plackett-Luce.
    assert_same(geometric_nll(logits, Buckets.from_counts(ranks)), luce_nll(logits, ranks))


def test_nothing_to_rank_costs_nothing():
    assert geometric_nll(torch.zeros(0, 5), torch.zeros(0, 5)).shape == (0,)
    assert geometric_nll(torch.ones(2, 1), [[3], [0]]).abs().max() < 1e-6


def test_an_undefined_logit_spoils_its_own_cell_and_no_other():
    logits, counts = cells()
    logits[1] -= 900
    expected = geometric_nll(logits, counts)
    logits[0, 0] = math.nan
    values = geometric_nll(logits, counts)
    assert values[0].isnan()
    assert_same(values[1:], expected[1:])


@pytest.mark.parametrize("form", [torch.clone, lambda x: x.to_sparse()])
@pytest.mark.parametrize("value", [-1.0, math.nan, math.inf])
def test_a_bad_count_is_named(form, value):
    logits, counts = cells()
    counts[2, 5] = value
    with pytest.raises(PlackettError, match=rf"counts\[2, 5\] is {value:g}; expected a finite"):
        geometric_nll(logits, form(counts))


@pytest.mark.parametrize("logit", [math.inf, -math.inf])
@pytest.mark.parametrize("gene", [0, 1, 2])
def test_an_infinite_logit_gives_nan(logit, gene):
    logits = torch.zeros(1, 3).index_fill(1, torch.tensor(gene), logit)
    assert geometric_nll(logits, [[0, 0, 2]]).isnan().all()


@pytest.mark.parametrize("descending", [False, True])
def test_faint_and_ordinary_logits_may_share_a_cell_and_a_bucket(descending):
    logits, counts = cells(6, 12)
    logits -= torch.tensor(np.random.default_rng(1).choice([0, 38, 41, 300], logits.shape))
    logits[:2] -= 50 * (counts[:2] > 0)
    keys = (-counts if descending else counts).numpy()
    expected = [plain_nll(*cell) for cell in zip(logits.numpy(), keys, strict=True)]
    np.testing.assert_allclose(
        geometric_nll(logits, counts, descending=descending), expected, 1e-12
    )
    point = (logits.requires_grad_(),)
    assert torch.autograd.gradcheck(
        lambda x: geometric_nll(x, counts, descending=descending), point
    )


def test_the_transforms_of_torch_func_and_forward_mode_work():
    logits, counts = cells(4, 7)
    gradient, logged = with_gradient(logits, counts)[1], counts.log1p()

    def total(x):
        return geometric_nll(x, logged).sum()

    assert_same(torch.func.grad(total)(logits), gradient)
    assert_same(torch.func.hessian(total)(logits), torch.autograd.functional.hessian(total, logits))
    with torch.autograd.forward_ad.dual_level():
        value = total(torch.autograd.forward_ad.make_dual(logits, counts))
        assert_same(torch.autograd.forward_ad.unpack_dual(value).tangent, (gradient * counts).sum())


def test_the_inputs_may_have_any_strides_and_are_not_changed():
    logits, counts = cells()
    mask, expected = torch.ones(80, dtype=torch.bool), with_gradient(logits, counts)
    turned = [x.T.contiguous().T for x in (logits, counts.sqrt())]
    assert_same(with_gradient(*turned, mask), expected)
    assert torch.equal(turned[0], logits) and torch.equal(turned[1], counts.sqrt())


def test_minus_zero_is_zero_and_every_value_may_differ():
    logits, counts = cells(4, 3000)
    values = torch.where(counts > 0, logits.exp(), logits.sign() * 0)
    expected = [plain_nll(*cell) for cell in zip(logits.numpy(), values.numpy(), strict=True)]
    np.testing.assert_allclose(geometric_nll(logits, values), expected, rtol=1e-10, atol=1e-9)


def test_threads_change_no_bit(monkeypatch):
    logits, counts = cells(5)
    expected = with_gradient(logits, counts.log1p())
    monkeypatch.setattr(kernels, "_ENTRIES_FOR_A_THREAD", 10)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 7)
    assert_same(with_gradient(logits, counts.log1p()), expected, tolerance=0)


ZEROS = torch.zeros(2, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: geometric_nll(ZEROS, ZEROS.T), r"counts has the shape \(3, 2\)"),
        (lambda: geometric_nll(ZEROS[0], ZEROS[0]), r"expected \(cells, genes\)"),
        (lambda: geometric_nll(ZEROS.long(), ZEROS), "expected a floating-point tensor"),
        (lambda: geometric_nll(ZEROS, "many"), "not a matrix of numbers"),
        (lambda: geometric_nll(ZEROS, ZEROS, [1, 0]), r"mask has the shape \(2,\)"),
        (lambda: geometric_nll(ZEROS, ZEROS, [1, 0, 0.5]), "other than 0 and 1"),
        (lambda: geometric_nll(ZEROS, Buckets.from_counts(ZEROS), [1, 1, 0]), "already prepared"),
        (lambda: Buckets.from_counts(ZEROS)[:, :2], "by cell only"),
        (lambda: Buckets.from_counts(ZEROS)[None], "by cell only"),
        (lambda: geometric_nll(ZEROS, np.ma.masked_equal(np.eye(2, 3), 1)), "mask would be lost"),
        (lambda: geometric_nll(ZEROS, ZEROS + 1j), "expected real numbers"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(PlackettError, match=message):
        call()
