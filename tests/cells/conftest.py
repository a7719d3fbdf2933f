import pytest


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """These matrices are too small to share out, and waiting threads slow parallel test runs."""
    torch = pytest.importorskip("torch", reason="PyTorch comes with the cells extra")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def cells():
    from tests.cells.simulated import simulated_cells

    return simulated_cells()


@pytest.fixture(scope="session")
def model(one_thread):
    from plackett.cells import VirtualCell
    from tests.cells.simulated import simulated_cells

    return VirtualCell(simulated_cells(), "treatment", latent=4).train(steps=600, batch_size=64)
