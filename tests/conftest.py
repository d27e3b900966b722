import pytest
from hypothesis import settings

import ngage

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def solved():
    """A result that solves 0^n1^n with the paper's SRN."""
    return ngage.evolve("srn", seed=1, set={"units": 2})
