"""Seeded property tests, and the optional folder of data files.

`pytest --hypothesis-profile=thorough` tries many more examples, and new ones each time.
"""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=1000, derandomize=False
)


def pytest_configure(config):
    settings.load_profile(config.getoption("--hypothesis-profile", None) or "quick")


@pytest.fixture(scope="session")
def data_folder():
    """The folder that holds `textbook/` and `uci/`."""
    if not (folder := os.environ.get("MELON_DATA")):
        pytest.skip("set MELON_DATA to the folder of data files")
    return Path(folder)
