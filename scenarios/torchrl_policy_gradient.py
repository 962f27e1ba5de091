"""Two policy-gradient learners in TorchRL on a game that is not square."""

import torch
from torchrl.envs import PettingZooWrapper

import arena

torch.manual_seed(0)
recorder = arena.record(arena.parallel_env(arena.MatrixGame(payoff=[[3, 1, 4], [2, 0, 1]]), max_cycles=50))
env = PettingZooWrapper(recorder, categorical_actions=True, seed=0)
logits = {"row": torch.zeros(2, requires_grad=True), "column": torch.zeros(3, requires_grad=True)}
optimiser = torch.optim.Adam(logits.values(), lr=0.2)


def act(tensordict):
    for group, own in logits.items():
        tensordict[group, "action"] = torch.distributions.Categorical(logits=own).sample([1])
    return tensordict


for _ in range(30):
    episode, loss = env.rollout(50, act), 0
    for group, own in logits.items():
        reward = episode["next", group, "reward"].flatten()
        loss -= (own.log_softmax(0)[episode[group, "action"].flatten()] * (reward - reward.mean())).mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()

run = recorder.run
print(f"the last episode's gap is {run.summary['gap']:.2f}; the game's value is {run.summary['value']:g}")
