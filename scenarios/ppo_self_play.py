"""One PPO policy in both seats of rock-paper-scissors, through SuperSuit."""

import supersuit
from stable_baselines3 import PPO

import arena

env = arena.record(arena.parallel_env("rps", max_cycles=128))
copies = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 4, base_class="stable_baselines3")
model = PPO("MlpPolicy", copies, n_steps=128, gamma=0.0, ent_coef=0.1, device="cpu")
copies.venv.reset(seed=0)  # SuperSuit's environment has no `seed`, so PPO(seed=0) would fail
model.learn(20_000)

run = env.run
print(f"{run.summary['episodes']} episodes; the gap of the last one's average play is {run.summary['gap']:.2f}")
run.plot("regret").savefig("ppo_self_play.png")
