import pytest


@pytest.fixture(autouse=True)
def in_london(zone):
    pass
