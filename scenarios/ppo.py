"""Train PPO against a biased opponent, then set it beside Hedge and the equilibrium."""

import gymnasium
from stable_baselines3 import PPO

import arena

biased = "fixed:strategy=[0.6,0.2,0.2]"  # the best response, paper, earns 0.4 a round
env = arena.record(gymnasium.make("arena/MatrixGame-v0", game="rps", opponent=biased, max_cycles=200))
model = PPO("MlpPolicy", env, gamma=0.0, seed=0, device="cpu").learn(30_000)


def policy(observation):
    return model.predict(observation)[0]


reward = arena.play("rps", [policy, biased], 20_000, seed=0).summary["seats"]["row_0"]["mean_reward"]
scores = arena.evaluate(policy, "rps", repeats=1)
print(f"mean reward {reward:.3f} against its training partner, {scores.summary['worst_case']:.3f} in the worst case")
env.run.plot("episodes").savefig("ppo_training.png")
scores.plot().savefig("ppo_evaluation.png")
