"""Other libraries' card games, measured as `environments.py` measures ours.

Each function plays random legal actions for about `seconds`, and returns moves per CPU-second.
"""

import functools
import random
import time
from typing import Any

import numpy as np
from driving import random_actions

_EPISODES = 20


def open_spiel(name: str, seconds: float) -> float:
    """Each game is drawn first, and then replayed under the clock."""
    import pyspiel

    game = pyspiel.load_game(name)
    rng = random.Random(0)
    moves = 0
    spent = 0.0
    while spent < seconds:
        state = game.new_initial_state()
        script = []
        while not state.is_terminal():
            script.append((state.is_chance_node(), rng.choice(state.legal_actions())))
            state.apply_action(script[-1][1])
        started = time.process_time()
        state = game.new_initial_state()
        for is_chance, action in script:
            if not is_chance:
                state.observation_tensor()
                state.legal_actions_mask()
            state.apply_action(action)
        spent += time.process_time() - started
        moves += sum(not is_chance for is_chance, _ in script)
    return moves / spent


def rl_card(name: str, seconds: float) -> float:
    """Likewise. Its `step` builds the observation and the legal actions."""
    import rlcard

    env = rlcard.make(name)
    rng = random.Random(0)
    moves = 0
    spent = 0.0
    while spent < seconds:
        env.seed(moves)
        state = env.reset()[0]
        script = []
        while not env.is_over():
            script.append(rng.choice(list(state["legal_actions"])))
            state = env.step(script[-1])[0]
        env.seed(moves)
        started = time.process_time()
        env.reset()
        for action in script:
            env.step(action)
        spent += time.process_time() - started
        moves += len(script)
    return moves / spent


def petting_zoo(env: Any, seconds: float) -> float:
    """Any AEC environment, ours too. Steps inside one of our captures are not counted."""
    rng = random.Random(0)
    moves = 0
    spent = 0.0
    while spent < seconds:
        seed = rng.getrandbits(30)
        scripts = []
        env.reset(seed=seed)
        for _ in range(_EPISODES):
            scripts.append(script := list[int | None]())
            for _ in env.agent_iter():
                seen, _, terminated, truncated, _ = env.last()
                legal = (
                    [None] if terminated or truncated else seen["action_mask"].nonzero()[0].tolist()
                )
                script.append(rng.choice(legal))
                is_inside = (
                    isinstance(seen["observation"], dict) and seen["observation"]["playing"].any()
                )
                moves += script[-1] is not None and not is_inside
                env.step(script[-1])
            env.reset()
        env.reset(seed=seed)  # seeding is slow in both, and a trainer does it once
        started = time.process_time()
        for script in scripts:
            for _, action in zip(env.agent_iter(), script, strict=True):
                env.last()
                env.step(action)
            env.reset()
        spent += time.process_time() - started
    return moves / spent


def pgx_batched(name: str, games: int, resets: bool, seconds: float) -> float:
    """Compiled by JAX. Every step counts as a move.

    Pgx's automatic reset deals anew in every game at every step. Without `resets`, ended games are
    dealt off the clock, which flatters it.
    """
    import jax

    begin, draw, step, step_and_reset = _compiled_pgx(name, games)
    key = jax.random.PRNGKey(0)
    state = begin(jax.random.split(key, games))
    moves = 0
    spent = 0.0
    while spent < seconds:
        key, actions, keys = jax.block_until_ready(draw(key, state.legal_action_mask))
        started = time.process_time()
        state = jax.block_until_ready((step_and_reset if resets else step)(state, actions, keys))
        spent += time.process_time() - started
        if not resets and state.terminated.mean() > 0.5:
            state = begin(keys)
        moves += games
    return moves / spent


@functools.cache
def _compiled_pgx(name: str, games: int) -> list[Any]:
    import jax
    import pgx
    from pgx.experimental import auto_reset

    jax.config.update("jax_platforms", "cpu")
    env = pgx.make(name)

    def draw(key: Any, masks: Any) -> tuple[Any, Any, Any]:
        key, for_actions, for_deals = jax.random.split(key, 3)
        actions = jax.random.categorical(for_actions, jax.numpy.log(masks.astype("float32")))
        return key, actions, jax.random.split(for_deals, games)

    steps = map(jax.vmap, (env.step, auto_reset(env.step, env.init)))
    return [jax.jit(function) for function in (jax.vmap(env.init), draw, *steps)]


def env_pool(name: str, games: int, seconds: float) -> float:
    """Native code, on one worker thread. A step that only resets a game is not counted."""
    import envpool

    envs = envpool.make_gymnasium(name, num_envs=games, num_threads=1, seed=0)
    rng = np.random.default_rng(0)
    info = envs.reset()[1]
    ended = np.zeros(games, np.bool_)
    moves = 0
    spent = 0.0
    anything = np.ones((games, envs.action_space.n))
    while spent < seconds:
        actions = random_actions(rng, info.get("legal_action_mask", anything)).astype(np.int32)
        moves += games - int(ended.sum())
        started = time.process_time()
        _, _, ended, _, info = envs.step(actions)
        spent += time.process_time() - started
    return moves / spent
