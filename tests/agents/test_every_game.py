"""The players, the arena and every algorithm, in every game but the usual Tablić and Tablanette."""

import copy
import random

import numpy as np
import pytest
from marks import partly_slow
from playing import RELATIVES, SHORT_GAMES, TABLIC, WITH_BOTTOM, label, random_short_game
from referee_relatives import shuffled_deal
from running import ONE_UPDATE, TINY, train_tiny

import agents
import tablanette_env as te
from agents.nn.config import NetworkConfig

GAMES = ["xeri", "scopa", "scopone"]
NEW_TABLES = [*RELATIVES, *WITH_BOTTOM]
SLOW_SHORT_GAMES = [
    pytest.param(rules, marks=pytest.mark.slow)
    for rules in (*SHORT_GAMES[4:], *map(random_short_game, range(12)))
]
SMALL = {"threads": 1, "validation.deals": 2, "network.options": {"state": 64, "move": 64}}
RUNS = {
    "quick": TINY | {"env.opponent": "self", "critic.all_seeing": True},
    "baseline": TINY | {"env.history": True, "network.action_width": NetworkConfig().action_width},
    "quickstart": SMALL | {"policy_iteration.envs": 32, "total_steps": 2000},
    "dmc": SMALL | {"dmc.envs": 8, "dmc.n_steps": 32, "dmc.batch_size": 64, "total_steps": 500},
    "clone": SMALL
    | {"teacher": "counter,endgame=true", "clone.deals": 8, "clone.endings": 1, "total_steps": 500}
    | {"clone.batch_size": 128, "clone.steps_per_update": 256},
}
pytestmark = pytest.mark.usefixtures("no_pictures")


def minimax(plain):
    if plain.is_over:
        return plain.final_scores()[0] - plain.final_scores()[1]
    values = [minimax(plain.after(*move)) for move in plain.legal_moves()]
    return max(values) if plain.to_move == 0 else min(values)


@pytest.mark.parametrize("rules", [r for r in NEW_TABLES if r.players == 2], ids=label)
def test_the_solver_finds_the_referees_minimax_value(rules):
    for seed in range(60 if rules.game == "scopa" else 8):
        plain = shuffled_deal(rules, rng := random.Random(seed))
        deal, bot = (
            te.Deal(rules, deck=plain.deck),
            agents.load(rng.choice(["random", "greedy"]), 0),
        )
        while plain.length - len(plain.history) > (8 if rules.game == "xeri" else 6):
            deal.play(move := bot.choose(deal.view(deal.to_move)))
            plain.play(move.card, move.captured)
        solution = agents.solve(deal.view(0))
        assert solution.margin == minimax(plain)
        assert minimax(plain.after(solution.move.card, solution.move.captured)) == solution.margin


@pytest.mark.parametrize("rules", NEW_TABLES + SHORT_GAMES[:4] + SLOW_SHORT_GAMES, ids=label)
@pytest.mark.filterwarnings("ignore:.*other house rules")
def test_every_built_in_player_plays_a_deal_and_sees_no_hidden_card(rules):
    names = "most-cards", "no-sweep", "builder", "search,worlds=8", "ismcts,iterations=8"
    players = list(map(agents.load, (*names, "champion-net", "champion,work=500")))
    deal = te.Deal(rules, seed=3)
    while not deal.is_over:
        view = deal.view(deal.to_move)
        twins, resampled = copy.deepcopy(players), view.sample_deal(0).view(view.seat)
        moves = [player.choose(view) for player in players]
        assert moves == [twin.choose(resampled) for twin in twins]
        for move in moves:
            deal.copy().play(move)
        deal.play(moves[len(deal.moves) % len(moves)])
    games, net = te.Games(rules, 8, seed=0), players[-2]
    views = [games.view(index, 0) for index in range(8)]
    best = [next(iter(values)) for values in net.move_values(views)]
    assert best == list(map(net.choose, views))
    assert (np.isfinite(net.q_values(views)) == games.observe()[1]).all()


@pytest.mark.parametrize("game", GAMES)
def test_the_ladder_rises(game):
    for better, worse, decks in ("greedy", "random", 300), ("champion-net", "counter", 300):
        assert agents.evaluate(better, worse, game=game, deals=decks).results[0].margin_ci[0] > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules", [RELATIVES[1], RELATIVES[3], RELATIVES[6], *WITH_BOTTOM, *SHORT_GAMES[1::2]], ids=label
)
def test_a_tournaments_records_are_its_deals(rules, tmp_path):
    options = {"rules": rules, "deals": 12, "out": tmp_path, "records": True, "jobs": 1}
    result = agents.tournament(["greedy", "counter"], **options)
    records = list(agents.read_records(tmp_path))
    assert len(records) >= 12 * rules.sides and {record.rules for record in records} == {rules}
    dealt = te.Deal(rules, agents.arena.mirror.first_seed(0, "test", False))
    start = records[0].replay(0)
    assert (start.table, start.hand(0), start.bottom) == (dealt.table, dealt.hand(0), dealt.bottom)
    assert agents.Tournament.load(tmp_path).results == result.results
    assert agents.review("counter", records=tmp_path, deals=1, samples=16).moves


@pytest.mark.parametrize("config", RUNS)
@pytest.mark.parametrize(
    "table",
    partly_slow([*({"game": g} for g in GAMES), {"rules.show_bottom": True}], quick=[0, 1]),
    ids=str,
)
def test_every_algorithm_trains_resumes_and_plays(table, config, tmp_path):
    assert not agents.train(config, RUNS[config] | table, out=tmp_path, minutes=ONE_UPDATE).finished
    assert agents.train(resume=tmp_path).finished
    result = agents.evaluate(tmp_path, "random", deals=2)
    assert (result.rules.game, result.rules.show_bottom) == (
        table.get("game", "tablic"),
        "game" not in table,
    )


@pytest.mark.filterwarnings("ignore:.*other house rules")
def test_a_model_plays_with_or_without_the_shown_card_singly_as_in_a_batch(tiny_run, tmp_path):
    shown = train_tiny(tmp_path, {"rules.show_bottom": True})
    for run, rules in (tiny_run, WITH_BOTTOM[0]), (shown, TABLIC):
        model = agents.load(run.folder)
        singly = type("Singly", (), {"choose": lambda _, view, model=model: model.choose(view)})()
        results = [
            agents.evaluate(each, "greedy", rules=rules, deals=3) for each in (model, singly)
        ]
        assert results[0].results[0].margin == results[1].results[0].margin


def test_a_model_or_record_of_another_game_is_refused_by_name(tiny_run, tmp_path):
    with pytest.raises(te.TablanetteError, match=r"trained for Tabli.*cannot play Scopa"):
        agents.evaluate(tiny_run.folder, "greedy", game="scopa")
    with pytest.raises(te.TablanetteError, match=r"init names a model of Tabli.*not those of Xeri"):
        train_tiny(tmp_path / "run", {"game": "xeri", "init": str(tiny_run.folder)})
    with pytest.raises(te.TablanetteError, match="no belief network"):
        agents.make_vec_env("Scopa-v0", belief="champion-net")

    deal = te.Deal(te.Rules.preset("xeri"), seed=0)
    while not deal.is_over:
        deal.play(deal.legal_moves()[0])
    (records := tmp_path / "xeri.jsonl").write_text(
        agents.arena.records.line_of(deal, "ab"), "utf-8"
    )
    with pytest.raises(te.TablanetteError, match=r"deal of Xeri.*this run is of Scopa"):
        agents.train("clone", {"game": "scopa", "records": str(records)}, out=tmp_path / "run")
