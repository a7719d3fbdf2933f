import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from plackett.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, reference answers and small cases, which lies beside the clone."""
    if not (SHARED / "data").is_dir():
        reason = "the real data is other people's and is not in the clone: ../shared is missing"
        if os.environ.get("PLACKETT_TEST_EVERYTHING"):
            pytest.fail(reason)
        pytest.skip(reason)
    return SHARED


@pytest.fixture(scope="session")
def cli():
    """Run the command line in this process. An exception that would be a traceback is raised."""

    def run(*arguments, input=None):
        return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)

    return run
