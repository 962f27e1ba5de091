import pytest

from arena.engine.game import CATALOGUE


@pytest.fixture(autouse=True)
def forget_games():
    """A game's class registers itself, and other tests list the catalogue."""
    before = CATALOGUE.everything()
    yield
    for name in CATALOGUE.keys() - before.keys():
        del CATALOGUE[name]
