"""PatternHedge beside greenberg, each against the 43 RoShamBo bots. Needs the `roshambo` extra.

The score is the mean return over 1,000 throws, less what the most successful bot gains.
"""

import sys

import arena
from arena_agents import RoShamBo

episodes = int(sys.argv[1]) if len(sys.argv) > 1 else 100
entrants, bots = ["pattern-hedge", "roshambo:bot=greenberg", "hedge"], list(map(RoShamBo, RoShamBo.bots()))
table = arena.tournament("rps", entrants, 1000, field=bots, repeats=episodes // 2, seed=0, jobs=-1)
returns = 2 * 1000 * table.cross_table.iloc[:3, 3:]  # a score is a share of the payoffs' range, which is 2
scores = returns.mean(axis=1) + returns.min(axis=1)
print(scores.round(1).to_string())
