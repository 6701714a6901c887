"""A recurrent policy has the same memory however it is asked."""

import copy

import numpy as np
import pytest
import torch
from marks import partly_slow

import agents
import tablanette_env as te
from agents.exact.plans import ask_for_plan
from agents.exact.tree import tree_of
from agents.nn.building import build_network
from agents.nn.config import NetworkConfig
from agents.players.move_probabilities import move_probabilities
from tablanette_env.batch.lineup import Lineup
from tablanette_env.batch.memories import Memories
from tablanette_env.game.descriptions import describe
from tablanette_env.observations.arrays import ObservationOptions
from tablanette_env.observations.sparse import observe
from tablanette_play.catalog import AgentCatalog
from tablanette_play.live_match import LiveMatch

TABLIC = te.Rules.preset("tablic")
SHORT_MATCH = te.Rules.preset("tablic", target=35)


def network_for(rules, episode="deal", **observed):
    """Its weights are drawn large, so that its memory decides its moves."""
    config = NetworkConfig(kind="recurrent", width=16, action_width=8, options={"memory": 8})
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        network = build_network(config, ObservationOptions(True, **observed), describe(rules))
        network.recall.weight.normal_(std=3)
        network.cell.bias_hh.zero_()
        network.cell.weight_ih.normal_()
        network.score[-1].weight.normal_()
    network.set_episode(episode)
    return network.eval()


def saved(network, rules, folder):
    agents.save(network, folder / "model.safetensors", rules)
    return str(folder / "model.safetensors")


class StepByStep:
    """The plain way: one state, which is cleared for a deal and reads each turn as it comes."""

    def __init__(self, network):
        self.network = network

    def reset(self, seed):
        self.memory = torch.zeros(1, self.network.memory_size)

    @torch.no_grad()
    def choose(self, view):
        turn = te.Turn(view)
        self.memory = self.network.remember(self.network.read(self.batch(turn, view)), self.memory)
        while True:
            batch = self.batch(turn, view)._replace(memory=self.memory)
            if move := turn.step(int(batch.actions[self.network(batch)[0].argmax()])):
                return move

    def batch(self, turn, view):
        games = te.Games.from_state(view.rules, turn.state)
        return self.network.batch_of(observe(games, games.indices, self.network.options))


TABLES = [
    (TABLIC, {}),
    (te.Rules.preset("tablanette", 3), {}),
    (te.Rules.preset("tablic", 4, show_bottom=True), {"lookahead": True, "history": True}),
    (te.Rules.preset("xeri"), {}),
    (te.Rules.preset("scopa"), {}),
    (te.Rules.preset("scopone"), {}),
]


@pytest.mark.parametrize(("rules", "observed"), partly_slow(TABLES, quick=[0, 1]))
def test_a_replayed_deal_gives_the_state_that_play_gave(rules, observed):
    policy = agents.from_policy(network_for(rules, **observed), rules=rules).policy
    games = te.Games(rules, 6, seed=0)
    memories = Memories(6, rules.players)
    rng = np.random.default_rng(0)
    while len(where := np.flatnonzero(~games.deal_over)):
        followed, masks = policy.in_games(games, where, memories)
        guesses = games.fork(where)
        guesses.determinize(seed=0)
        assert policy.in_games(guesses, guesses.indices)[0] == pytest.approx(followed, abs=1e-4)
        games.step((rng.random(masks.shape) * masks).argmax(axis=1), where)


def test_the_arena_keeps_a_state_for_each_game_and_seat(tmp_path):
    network = network_for(TABLIC)
    model = saved(network, TABLIC, tmp_path)
    batched = agents.evaluate(model, "greedy", deals=4).results[0]
    assert (
        batched.margin == agents.evaluate(StepByStep(network), "greedy", deals=4).results[0].margin
    )
    assert agents.evaluate(model, StepByStep(network), deals=3).results[0].margin == 0
    assert agents.evaluate(model, model, deals=3).results[0].margin == 0


def moves_of_a_match(choose):
    match = te.Match(SHORT_MATCH, 5)
    moves = []
    while not match.is_over:
        moves.append(choose(match.deal.view(match.deal.to_move)))
        match.play(moves[-1])
    return moves, match


def test_a_state_may_last_through_a_match_and_no_longer():
    network = network_for(SHORT_MATCH, "match")
    agent = agents.from_policy(network, rules=SHORT_MATCH)
    seats = [StepByStep(network), StepByStep(network)]
    for each in seats:
        each.reset(0)
    expected, match = moves_of_a_match(lambda view: seats[view.seat].choose(view))
    assert len(expected) > 48
    assert moves_of_a_match(agent.choose)[0] == expected
    assert moves_of_a_match(agent.choose)[0] == expected

    lineup = Lineup(te.Games(SHORT_MATCH, 2, 5), [agent], whole_match=True)
    lineup.seated[:] = 0
    for _ in range(2):
        lineup.games.reset(5)
        lineup.advance()
        assert tuple(lineup.games.totals[0]) == tuple(match.totals)

    forgetful = moves_of_a_match(agents.from_policy(network_for(SHORT_MATCH)).choose)[0]
    assert forgetful[:48] == expected[:48]
    assert forgetful[48:96] != expected[48:96]


def test_a_reopened_match_gets_the_state_back(tmp_path):
    model = saved(network_for(SHORT_MATCH, "match"), SHORT_MATCH, tmp_path)
    catalog = AgentCatalog([model])

    def played(reopen_at):
        live = LiveMatch.start(SHORT_MATCH, [model, model], catalog, 5, None)
        for number in range(72):
            if live.deal.is_over:
                live.next_deal()
            if number == reopen_at:
                live = LiveMatch(live.name, copy.deepcopy(live.saved), catalog, None)
            live.advance()
        return [move for deal in live.deals for move in deal.moves]

    assert played(reopen_at=51) == moves_of_a_match(agents.load(model).choose)[0][:72]


def test_exact_exploitability_replays_the_history(tmp_path):
    rules = te.Rules.preset("tablic", pack="AS 2S 2H 3S QS QH", opening=0, batch=3, batches=1)
    network = network_for(rules)

    class Forgetful(StepByStep):
        def choose(self, view):
            self.reset(0)
            return super().choose(view)

    def exploitability(agent):
        return agents.exploit(agent, rules=rules, probe="exact").results[0].margin

    def plan(agent):
        return ask_for_plan(tree_of(rules), agent, None, False)

    model = agents.load(saved(network, rules, tmp_path))
    assert np.array_equal(plan(model), plan(StepByStep(network)))
    assert not np.array_equal(plan(model), plan(Forgetful(network)))
    assert exploitability(model) == exploitability(StepByStep(network))


def test_a_search_and_the_table_can_ask_about_any_position(tmp_path):
    model = saved(network_for(TABLIC), TABLIC, tmp_path)
    agent = agents.load(model)
    deal = te.Deal(TABLIC, seed=1)
    for _ in range(15):
        deal.play(agent.choose(deal.view(deal.to_move)))
    view = deal.view(deal.to_move)
    found = move_probabilities(agent, view)
    assert sum(found.probabilities.values()) == pytest.approx(1)
    assert found.value is not None
    assert agents.load(model, search=True, work=200).choose(view) in view.legal_moves()


def test_what_has_only_observations_refuses_it(tmp_path):
    agent = agents.load(saved(network_for(TABLIC), TABLIC, tmp_path))
    with pytest.raises(te.TablanetteError, match="needs its memory"):
        agent.act(*te.Games(TABLIC, 1, 0).observe(), np.zeros(1))
    with pytest.raises(te.TablanetteError, match="is recurrent"):
        agents.export(agent, tmp_path / "model.onnx")
