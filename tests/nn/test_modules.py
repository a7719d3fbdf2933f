import pytest

from plackett import PlackettError

torch = pytest.importorskip("torch", reason="PyTorch comes with the cells extra")

from plackett.nn import GeometricLoss, LuceLoss, geometric_nll, luce_nll  # noqa: E402

SCORES = torch.randn(5, 4, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize(
    ("reduction", "reduce"), [("mean", torch.mean), ("sum", torch.sum), ("none", torch.clone)]
)
def test_a_module_is_its_function_reduced(reduction, reduce):
    given = SCORES, torch.tensor([2, 1, 2, 3]).expand(5, 4), [1, 1, 1, 0]
    found = LuceLoss(reduction, top=2, ties="efron")(*given)
    assert torch.equal(found, reduce(luce_nll(*given, top=2, ties="efron")))
    found = GeometricLoss(reduction, descending=True)(*given)
    assert torch.equal(found, reduce(geometric_nll(*given, descending=True)))


def test_chosen_and_rejected_give_the_usual_loss_of_a_reward_model():
    usual = -torch.nn.functional.logsigmoid(SCORES[:, 0] - SCORES[:, 1]).mean()
    torch.testing.assert_close(LuceLoss()(SCORES[:, :2]), usual)


@pytest.mark.parametrize("shape", [(5,), (5, 1)])
def test_rejected_scores_are_not_taken_for_ranks(shape):
    with pytest.raises(PlackettError, match="column_stack"):
        LuceLoss()(SCORES[:, 0].view(shape), SCORES[:, 1].view(shape))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: LuceLoss("average"), "expected mean, sum or none"),
        (lambda: GeometricLoss("batchmean"), "expected mean, sum or none"),
        (lambda: LuceLoss(ties="breslow"), "expected error or efron"),
        (lambda: LuceLoss(top=0), 'top is "0"'),
    ],
)
def test_bad_options_are_refused_at_once(make, message):
    with pytest.raises(PlackettError, match=message):
        make()
