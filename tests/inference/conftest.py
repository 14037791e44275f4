import pytest

import charword


@pytest.fixture(scope="session")
def english():
    return charword.load("en")
