import sys

import matplotlib
import pytest
from hypothesis import settings

from recsys_scratch.cli import main

matplotlib.use("Agg")
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    if sys.platform == "darwin":  # on Apple's M4, NumPy 2.0 to 2.3 warn of sound matrix products
        config.addinivalue_line("filterwarnings", "ignore:.* encountered in matmul:RuntimeWarning")


@pytest.fixture
def run(capsys):
    """Run the command line in this process. Returns (status, standard output, standard error)."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
