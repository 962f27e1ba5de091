"""A road authority that knows nothing of the roads finds Pigou's toll, 1/2, by trying tolls and timing the traffic."""

import arena
from arena_agents import Hedge, TsallisINF

TOLLS = [0, 0.25, 0.5, 0.75, 1]
TRIALS = 500
DAYS = 30  # in each trial, for the drivers to settle

drivers = Hedge(eta=0.5)
simulation = arena.Simulation(arena.RouteChoice("pigou"), drivers, rounds=TRIALS * DAYS, seed=0)
authority = TsallisINF().learner(len(TOLLS), TRIALS, loss_range=(0.75, 1), seed=0)
while not simulation.done:
    toll = TOLLS[authority.act()]
    simulation.change(link="narrow", toll=toll)
    simulation.step(DAYS)
    authority.update(simulation.total_time)

learnt = TOLLS[authority.strategy.argmax()]
print(f"The authority charges {learnt} with probability {authority.strategy.max():.2f}.")
