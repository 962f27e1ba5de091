"""One PPO policy in both seats of the prisoner's dilemma, through SuperSuit. It learns to defect."""

import supersuit
from stable_baselines3 import PPO
from stable_baselines3.common.utils import set_random_seed

import arena

env = arena.record(arena.parallel_env("prisoners-dilemma", max_cycles=128))
copies = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 4, base_class="stable_baselines3")
set_random_seed(0)  # SuperSuit's environment has no `seed`, so PPO(seed=0) would fail
copies.venv.reset(seed=0)
model = PPO("MlpPolicy", copies, n_steps=128, gamma=0.0, device="cpu").learn(10_000)

run = env.run
gain = run.summary["cce_gap"]  # 0.75 for random play, and 0 at the equilibrium
print(f"{run.summary['episodes']} episodes; in the last, always defecting would have gained {gain:.2f} a round")
run.plot("regret").savefig("ppo_self_play.png")
