"""Time the Gymnasium environments on random legal actions, which are chosen beforehand."""

from typing import Any

import gymnasium
import numpy as np
from timing import ROUNDS, Job, compare, rates

NAME = "morpion_lib.environment:Morpion-v0"
GAMES, STEPS = 64, 500  # About eight episodes in each environment.


def random_actions(seed: int) -> tuple[np.ndarray, float]:
    """The actions, as [step, environment], and all that they earn."""
    envs, rng = gymnasium.make_vec(NAME, GAMES), np.random.default_rng(seed)
    (_, info), actions, total = envs.reset(), np.zeros((STEPS, GAMES), np.int64), 0.0
    for row in actions:
        legal = rng.permutation(np.flatnonzero(info["action_mask"].view(bool)))
        games, each_action = np.divmod(legal, info["action_mask"].shape[1])
        row[games] = each_action  # The last of each game's stays.
        _, rewards, _, _, info = envs.step(row)
        total += rewards.sum()
    return actions, total


def environment_steps() -> None:
    scripts = [random_actions(seed) for seed in range(ROUNDS + 1)]

    def steps_made(seed: int, total: float) -> int:
        if total != scripts[seed][1]:
            raise SystemExit("the environments earn different rewards by the same actions")
        return GAMES * STEPS

    def vector(**settings: Any) -> Job:
        envs = gymnasium.make_vec(NAME, GAMES, **settings)

        def job(seed: int) -> int:
            envs.reset()
            return steps_made(seed, sum(envs.step(row)[1].sum() for row in scripts[seed][0]))

        return job

    def single(seed: int) -> int:
        env, total = gymnasium.make(NAME), 0.0
        for actions in scripts[seed][0].T.tolist():
            has_ended = False
            env.reset()
            for action in actions:
                if has_ended:
                    env.reset()
                    has_ended = False
                else:
                    _, reward, terminated, truncated, _ = env.step(action)
                    total, has_ended = total + float(reward), terminated or truncated
        return steps_made(seed, total)

    print(f"Gymnasium, random 5T games, with {GAMES} in a vector")
    jobs = {"vector": vector(), "vector, copy=False": vector(copy=False), "single": single}
    measured = rates(jobs | {"Gymnasium's own vector": vector(vectorization_mode="sync")}, "steps")
    compare(measured, "vector", "Gymnasium's own vector")
