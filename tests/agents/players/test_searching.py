import copy
import itertools
import json
import pickle

import numpy as np
import pytest
from playing import ALL_RULES, TABLES, TABLIC, deck_with, label, side_by_side, trailed
from running import ROOT

import agents
import tablanette_env as te
from agents.nn.model import Model
from agents.nn.model_file import read_model
from agents.nn.search_settings import DealScores, SearchSettings
from agents.players.identity import identify
from agents.players.searching import SearchAgent
from agents.players.shipped import (
    CHAMPIONS,
    NEWEST,
    Champion,
    shipped_files,
    shipped_model,
    shipped_sha256,
    shipped_tables,
)
from agents.players.whole_moves import WholeMoveAgent
from agents.search import budgets, critic_guide
from agents.search.action_values import action_values
from agents.search.endgame import solve_record
from agents.search.match_value import deal_scores, final_payoffs, match_values, winning_chance
from agents.search.search_root import SearchRoot
from agents.training.resolve import resolve_config
from tablanette_env.batch.lineup import Lineup, acts_on_batches
from tablanette_env.game.descriptions import GAMES

SMALL = "champion,work=200"


def test_a_champion_ships_for_every_table_with_its_config_and_card(monkeypatch):
    monkeypatch.chdir(ROOT)  # from which a config names the model that it starts from
    every_table = {(name, players) for name, game in GAMES.items() for players in game.batch_sizes}
    assert set(shipped_tables()) == every_table
    for table, stem in shipped_files().items():
        model = shipped_model(*table)
        config = resolve_config(stem.with_suffix(".yaml"), None, False).config
        assert (config.method, config.env.opponent) == ("policy_iteration", "self")
        stored = read_model(stem.with_suffix(".safetensors"))[0]
        assert (config.full_rules, config.network.widths) == (stored.rules, stored.network.widths)
        assert 0 <= model.header.steps - config.total_steps < 200_000
        assert not [name for name in model.weights if name.startswith("mimic")]
        assert model.sha256[:16] in stem.with_suffix(".md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "sha256"),
    [
        ("champion-1", "a0937089411c2cef848fc1536f675c0082f929ee13a8152b8d1a0592629e3c5c"),
        ("champion-2", "8bae8b9603780b7b2ccbfc510ab454f869f04560e6582dfb4e69b269de2c8888"),
    ],
)
def test_a_numbered_champion_keeps_its_weights_its_cards_and_the_keys_of_its_games(name, sha256):
    options = {"belief": True, "endgame": True, "match": True, "work": 10_000}
    assert json.loads(identify(agents.load(name)).key) == [sha256, "2, solver 1", options]
    options = {"belief": True, "sample": False}
    assert json.loads(identify(agents.load(f"{name}-net")).key) == [sha256, "2", options]
    for table, file in shipped_files(name).items():
        card = file.with_suffix(".md").read_text(encoding="utf-8")
        assert shipped_model(*table, name).sha256[:16] in card


@pytest.mark.parametrize("table", [("xeri", 4), ("scopa", 3), ("scopa", 4)])
def test_the_third_champion_plays_well_at_the_tables_that_the_second_refuses(table):
    rules = te.Rules.preset(*table)
    with pytest.raises(te.TablanetteError, match=r"champion-2 has no weights .* Name champion"):
        agents.evaluate("champion-2-net", "counter", rules=rules, deals=1)
    result = agents.evaluate("champion-net", "counter", rules=rules, deals=400).results[0]
    assert result.margin_ci[0] > 0


def test_a_champion_may_search_otherwise_with_an_earlier_ones_weights(monkeypatch):
    monkeypatch.setitem(CHAMPIONS, "other", Champion(("champion-1",), {"valued_per_work": 2}))
    other, first = (shipped_model("tablic", 2, name) for name in ("other", "champion-1"))
    assert other.sha256 == first.sha256
    assert other.header.search == first.header.search.model_copy(update={"valued_per_work": 2})
    assert first.header.search.valued_per_work is None
    assert shipped_sha256("other") != shipped_sha256("champion-1")


@pytest.mark.parametrize("ending", ["", "-net"])
def test_the_plain_names_are_the_newest_champion(ending):
    plain, newest = (identify(agents.load(name + ending)) for name in ("champion", NEWEST))
    assert plain.key == newest.key


@pytest.mark.slow
@pytest.mark.parametrize(("game", "deals"), [("tablic", 60), ("xeri", 200)])
def test_the_search_beats_its_own_network(game, deals):
    """Neither has the solver, so with no search each mirrored pair of deals would be a tie."""
    pair = "champion,work=1000,endgame=false", "champion-net"
    result = agents.evaluate(*pair, game=game, deals=deals, decks="validation", seed=0)
    assert result.results[0].margin_ci[0] > 0


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_the_scores_that_match_play_assumes_are_those_of_self_play(rules):
    games = te.Games(rules, 400, seed=0)
    lineup = Lineup(games, [agents.load("champion-net")], whole_match=False)
    lineup.seated[:] = 0
    lineup.advance()
    scores, assumed = (
        games.scores,
        deal_scores(shipped_model(rules.game, rules.players).header, rules),
    )
    assert scores.mean() == pytest.approx(assumed.mean, rel=0.1)
    assert (scores[:, 0] - scores[:, 1]).std() == pytest.approx(assumed.spread, rel=0.15)


class AskedSingly(WholeMoveAgent):
    def choose(self, view):
        return super().choose(view)


@pytest.mark.parametrize("sample", [False, True])
@pytest.mark.parametrize("rules", [TABLIC, TABLES[2], TABLES[4]], ids=label)
def test_in_a_batch_the_network_makes_the_moves_that_it_makes_from_each_view(rules, sample):
    pair = agents.load("champion-net", sample=sample), AskedSingly(sample=sample)
    assert list(map(acts_on_batches, pair)) == [True, False]
    moves = []
    for agent in pair:
        games = te.Games(rules, 40, seed=0, threads=2)
        lineup = Lineup(games, [agent], whole_match=False)
        lineup.prepare_copies(0, rules.players)
        lineup.seated[:] = 0
        lineup.begin_deal(np.arange(40))
        lineup.advance()
        moves.append([games.view(index, 0).moves for index in range(40)])
    assert moves[0] == moves[1]


def test_a_sampling_network_has_one_random_stream_for_all_its_seats():
    deal, agent = te.Deal(TABLIC, seed=0), agents.load("champion-1-net", sample=True, seed=0)
    while not deal.is_over:
        deal.play(agent.choose(deal.view(deal.to_move)))
    stored = "AH3DQD4H9D4S8C3SQHJH8DKS2S4C2C6S10H5S3H7C5D10S6DJD"
    stored += "JCKD6C8S8H9C9S5HJSAC7D7SQC9HKCQSAS3C2D2H7H10C5CKH"
    assert "".join(str(move.card) for move in deal.moves) == stored


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_the_network_alone_beats_counter(rules):
    result = agents.evaluate("champion-net", "counter", rules=rules, deals=60, decks="validation")
    assert result.results[0].margin_ci[0] > 0


@pytest.mark.filterwarnings("ignore:The champion was trained under other house rules")
def test_it_plays_legally_under_every_kind_of_rules():
    for rules in ALL_RULES[::5]:
        assert agents.evaluate(SMALL, "random", rules=rules, deals=1).results[0].deals == 1


@pytest.mark.parametrize("spec", [SMALL, "champion-net,sample=true"])
@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_reshuffling_the_hidden_cards_never_changes_its_move(spec, rules):
    first, second = agents.load(spec, seed=1), pickle.loads(pickle.dumps(agents.load(spec, seed=1)))
    for deal, _ in itertools.islice(side_by_side(rules, 0), 48):
        view = deal.view(deal.to_move)
        assert first.choose(view) == second.choose(view.sample_deal(0).view(view.seat))


def findings(model, view):
    root = SearchRoot(model, view, True)
    points = root.evaluate_moves(root.sampler.draw(2, 0), root.moves, 0)
    return root.moves.tolist(), points.tolist()


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_no_seat_in_a_rollout_sees_another_hand(rules):
    """A view has been stripped of the hidden cards, but a determinization has them all."""
    model = shipped_model(rules.game, rules.players)
    for deal, _ in itertools.islice(side_by_side(rules, 1), 48):
        view, unstripped = deal.view(deal.to_move), deal.view(deal.to_move)
        unstripped._games = deal._games
        assert findings(model, view) == findings(model, unstripped)


def test_it_stays_sensible_after_a_move_that_its_belief_all_but_ruled_out():
    deal = te.Deal(TABLIC, deck=deck_with("KH QH 10D 3C  KS QS 10S 4S 5S 6S  KD 7H 8H 9H 6H 5H"))
    deal.play(te.Move("4S"))
    deal.play(te.Move("9H"))
    deal.play(te.Move("KS"))
    move = agents.load("champion", seed=0).choose(deal.view(1))
    assert move.card == "KD"
    assert {"KH", "KS"} <= set(move.captured)


def work_by_round(monkeypatch, agent, view):
    played, read, real = [], [0], SearchRoot.evaluate_moves

    def counting(self, samples, moves, key):
        read.append(self.sampler.moves_evaluated)
        played.append(len(samples) * len(moves) * self.plan.horizon + read[-1] - read[-2])
        return real(self, samples, moves, key)

    with monkeypatch.context() as patch:
        patch.setattr(SearchRoot, "evaluate_moves", counting)
        agent.choose(view)
    return played


def test_a_budget_in_work_is_kept_and_shrinks_on_a_huge_table(monkeypatch):
    monkeypatch.setattr(critic_guide, "MAX_DEFICIT", 1e9)
    monkeypatch.setattr(critic_guide.WorkBudget, "standard_errors", 1e9)
    agent = agents.load("champion,work=2000", seed=0)
    assert 2000 <= sum(work_by_round(monkeypatch, agent, te.Deal(TABLIC, seed=0).view(0))) < 2100
    assert 2000 <= sum(work_by_round(monkeypatch, agent, trailed(TABLIC, 5).view(1))) < 2100
    assert 0 < sum(work_by_round(monkeypatch, agent, trailed(TABLIC, 26).view(0))) < 200


def test_a_search_stops_once_it_has_valued_as_many_moves_as_its_model_allows(monkeypatch):
    monkeypatch.setattr(critic_guide, "MAX_DEFICIT", 1e9)
    monkeypatch.setattr(critic_guide.WorkBudget, "standard_errors", 1e9)
    view, model = te.Deal(TABLIC, seed=0).view(0), shipped_model("tablic", 2)
    settings = SearchSettings(valued_per_work=2)  # here a unit of work values about 4
    capped = SearchAgent(
        Model("", model.header.model_copy(update={"search": settings}), model.weights)
    )
    capped.reset(0)
    assert sum(work_by_round(monkeypatch, agents.load("champion-1", seed=0), view)) >= 10_000
    assert 3000 < sum(work_by_round(monkeypatch, capped, view)) < 8000


def test_a_budget_in_time_stops_at_the_first_look_past_its_deadline(monkeypatch):
    monkeypatch.setattr(critic_guide, "MAX_DEFICIT", 1e9)
    ticks = itertools.count()
    monkeypatch.setattr(budgets, "perf_counter", lambda: next(ticks) * 0.0011)
    agent = agents.load("champion,ms=5", seed=0)
    assert len(work_by_round(monkeypatch, agent, te.Deal(TABLIC, seed=0).view(0))) == 4


def last_batch(rules, seed, cards):
    deal, bot = te.Deal(rules, seed=seed), agents.load("greedy", seed=seed)
    while deal.stock_size or sum(deal.hand_sizes) > cards:
        deal.play(bot.choose(deal.view(deal.to_move)))
    return deal


def minimax(deal, payoffs):
    if deal.is_over:
        return int(payoffs[deal.scores])
    values = []
    for move in deal.legal_moves():
        (child := deal.copy()).play(move)
        values.append(minimax(child, payoffs))
    return max(values) if deal.to_move == 0 else min(values)


def test_the_solver_equals_minimax_on_any_payoffs():
    payoffs = np.random.default_rng(0).integers(-500, 500, (64, 64)).astype(np.int16)
    for seed in range(25):
        deal = last_batch(TABLIC, seed, 5 + seed % 2)
        sign = 1 - 2 * deal.to_move
        assert sign * solve_record(deal._games, None, payoffs)[0] == minimax(deal, payoffs)


def finish(deal, leader):
    deal, dealer = deal.copy(), agents.load("champion")
    while not deal.is_over:
        deal.play((dealer if deal.to_move else leader).choose(deal.view(deal.to_move)))
    return deal


def test_at_the_end_of_a_match_it_gives_up_margin_to_stay_in_it():
    for_deal, for_match = agents.load("champion-1,match=false"), agents.load("champion-1")
    deal = last_batch(TABLES[3], 35, 10)
    deal._games["totals"][0, :2] = 168, 215
    plain, shrewd = finish(deal, for_deal), finish(deal, for_match)
    assert plain.scores[0] - plain.scores[1] > shrewd.scores[0] - shrewd.scores[1]
    assert plain.totals[0] < plain.totals[1] >= 251
    assert max(shrewd.totals) < 251


def test_the_search_too_prefers_a_gamble_when_far_behind_and_safety_when_ahead():
    scores, view = DealScores(mean=14, spread=9), last_batch(TABLIC, 0, 12).view(0)
    safe, gamble = np.array([[12.0, 12.0]] * 2), np.array([[20.0, 4.0], [3.0, 21.0]])
    for totals, gambles in (((85, 97), True), ((97, 85), False)):
        view._games["totals"][0, :2] = totals
        values = [match_values(view, points, 0, scores).mean() for points in (safe, gamble)]
        assert (values[1] > values[0]) == gambles


@pytest.mark.parametrize(
    ("totals", "low", "high"),
    [
        ((101, 100), 0.99, 1),
        ((100, 101), 0, 0.01),
        ((105, 105), 0.5, 0.5),
        ((100, 91), 0.8, 0.9),
        ((30, 21), 0.6, 0.7),
    ],
)
def test_the_chance_of_the_match_after_a_deal(totals, low, high):
    chance = winning_chance(np.array(totals), 0, 101, 0, DealScores(mean=14, spread=9))
    assert low <= chance <= high


def test_the_analysis_of_the_last_batch_is_exact():
    deal = last_batch(TABLIC, 3, 6)
    method, values = action_values(deal.view(0), shipped_model("tablic", 2))
    payoffs = np.subtract.outer(np.arange(64), np.arange(64))
    assert (method, set(values)) == ("solver", set(deal.legal_moves()))
    for move, value in values.items():
        (child := deal.copy()).play(move)
        assert value == minimax(child, payoffs)


@pytest.mark.parametrize("rules", [TABLES[1], TABLES[5]], ids=label)
def test_where_the_first_champion_has_no_weights_it_names_the_newest(rules):
    with pytest.raises(te.TablanetteError, match=r"champion-1 has no weights .* Name champion"):
        agents.evaluate("champion-1", "greedy", rules=rules, deals=1)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("champion,work=10,ms=10", "not both"),
        ("champion,work=0", "work"),
        ("champion,worlds=8", "option of champion"),
        ("champion-net,work=10", "option of champion-net"),
    ],
)
def test_bad_options_are_refused(spec, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.load(spec)


def test_a_model_that_cannot_play_is_refused_for_the_real_reason(tmp_path):
    file, cut = shipped_files()["tablic", 2], tmp_path / "cut.safetensors"
    cut.write_bytes(file.read_bytes()[:5000])
    for spec, message in (
        (f"{cut},search=true", "truncated or damaged"),
        (f"{file},work=10", "Add search=true"),
        (file, r"cannot play Tablanette, 2 players\. "),
    ):
        with pytest.raises(te.TablanetteError, match=message):
            agents.evaluate(spec, "greedy", game="tablanette", deals=1)


def test_the_payoffs_cover_every_score_that_an_ending_reaches():
    scores = DealScores(mean=40, spread=30)
    for rules, seed in itertools.product(ALL_RULES[:24:5] + ALL_RULES[72:96:5], range(4)):
        deal = last_batch(rules, seed, 12)
        deal._games["totals"][0, 0] = 1000  # so that no filled payoff is 0
        payoffs, bot = final_payoffs(deal.view(0), scores), agents.load("greedy", seed=seed)
        while not deal.is_over:
            deal.play(bot.choose(deal.view(deal.to_move)))
        assert payoffs[deal.scores] > 0


def test_its_description_loads_it_again_and_copies_share_their_weights():
    file, new = (shipped_files(each)["tablic", 2] for each in ("champion-1", NEWEST))
    specs = [
        "champion-1",
        "champion-1-net",
        f"{new},search=true",
        "champion",
        "champion,endgame=false,ms=5",
        "champion-net,endgame=true",
        str(file),
    ]
    specs += [f"{file},search=true", f"{file},search=true,match=false,endgame=false"]
    identities = [identify(agents.load(spec)) for spec in specs]
    assert len({each.key for each in identities}) == len(specs)
    assert identities == [identify(agents.load(each.description)) for each in identities]
    agent = agents.load(file)
    assert copy.deepcopy(agent).model is agent.model


@pytest.mark.parametrize("game", ["tablic", "scopa"])
def test_a_sampling_champion_mixes_among_its_near_equals(game):
    """The same seed gives both the same search, so they differ in the pick alone."""
    differing = 0
    for seed in range(40):
        view = te.Deal(te.Rules.preset(game), seed=seed).view(0)
        plain, mixing = (agents.load("champion", seed, work=600, sample=s) for s in (False, True))
        differing += plain.choose(view) != mixing.choose(view)
    assert 0 < differing < 20
    assert (
        identify(mixing).key
        != identify(plain).key
        == identify(agents.load("champion,work=600")).key
    )
