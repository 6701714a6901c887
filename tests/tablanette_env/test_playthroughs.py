"""Stored play, in which any change to the shuffle, a bot or an observation shows as a diff."""

import hashlib

import gymnasium
import numpy as np
import pytest
from playing import EVERY_TABLE, SHORT_GAMES, TABLES, label
from running import SAMPLES

import agents
import tablanette_env as te


def playthrough(rules):
    lines = []
    for name in ("random", "greedy", "counter"):
        deal, bot = te.Deal(rules, seed=7), agents.load(name, seed=1)
        lines.append(f"# {name}: {deal!r}")
        while not deal.is_over:
            deal.play(bot.choose(deal.view(deal.to_move)))
        lines += [", ".join(map(str, deal.moves[n : n + 6])) for n in range(0, len(deal.moves), 6)]
        lines.append(f"scores {deal.scores}")

    for episode in ("deal", "match"):
        options = {"players": rules.players, "episode": episode, "target": 30}
        options |= rules.house_rules
        mix = {"random": 1, "greedy": 1, "counter": 1}
        envs = gymnasium.make_vec(f"{rules.game.title()}-v0", 16, opponent=mix, **options)
        observations, info = envs.reset(seed=7)
        lines.append(f"# {episode} episodes: seats {info['seat'].tolist()}")
        hashed, total = hashlib.sha256(), 0.0
        for step in range(200):
            order = (np.arange(len(rules.actions)) * 7 + step * 11) % len(rules.actions) + 1
            observations, rewards, _, _, info = envs.step((order * info["action_mask"]).argmax(1))
            total += rewards.sum()
            for key in sorted(observations):
                hashed.update(observations[key].tobytes())
        lines.append(f"rewards {total}, observations {hashed.hexdigest()[:16]}")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("rules", EVERY_TABLE + SHORT_GAMES, ids=label)
def test_play_is_as_stored(rules):
    stored = SAMPLES / "playthroughs" / f"{label(rules)}.txt"
    assert playthrough(rules) == stored.read_text(encoding="utf-8")


def test_the_shuffle_favours_no_kind():
    games = te.Games(TABLES[0], 13_000, seed=0)
    observations = games.observe(1, previews=False)[0]
    in_pack = np.bincount([card.kind for card in te.PACK])
    for key, size in (("table", 4), ("hand", 6)):
        expected = 13_000 * size * in_pack / 52
        chi_squared = ((observations[key].sum(axis=0) - expected) ** 2 / expected).sum()
        assert chi_squared < 36.1  # 14 degrees of freedom, p = 0.001
