import numpy as np
import pytest

import arena

FILES = {
    "matrix.csv": "1,-1\n-1,1\n",
    "advice.csv": "a,b,outcome\n0,1,1\n1,1,0\n",
    "links.csv": "from,to,cost\ns,t,1\n",
    "game.nfg": 'NFG 1 R "" { "a" "b" } { 1 1 } 0 0',
    "roads.tntp": "<END OF METADATA>\n1 2 1 1 1 0.15 4 ;\n",
    "pipes.max": "p max 2 1\nn 1 s\nn 2 t\na 1 2 1\n",
}


def test_an_unknown_keyword_is_a_type_error_that_names_it(write, tmp_path):
    np.save(tmp_path / "matrix.npy", np.eye(2))
    files = [tmp_path / "matrix.npy", *(write(name, text) for name, text in FILES.items())]
    for game in "rps", "braess", arena.load_game("rps"), arena.load_network("braess"), *files:
        with pytest.raises(TypeError, match="'frameskip'") as refusal:
            arena.load_game(game, frameskip=1)
        assert isinstance(refusal.value, arena.InputError)


def test_an_unknown_game_is_told_the_catalogue_and_how_to_add_to_it():
    with pytest.raises(arena.InputError, match=r"Did you mean 'blotto'.*prisoners-dilemma.*--plugin"):
        arena.load_game("bloto:fields=2")
