import itertools
import pickle
import random
from collections import Counter

import numpy as np
import pyspiel
import pytest
from marks import partly_slow
from open_spiel.python.observation import make_observation

import agents
import tablanette_env as te
import tablanette_env.openspiel

TABLES = [(game, players) for game in ("tablic", "tablanette") for players in (2, 3, 4)]
JACK = te.KINDS.index("J")


def random_states(game, seed, first=()):
    rng, state = random.Random(seed), game.new_initial_state()
    for action in first:
        state.apply_action(action)
    while not state.is_terminal():
        yield state
        if state.is_chance_node():
            state.apply_action(rng.choices(*zip(*state.chance_outcomes(), strict=True))[0])
        else:
            state.apply_action(rng.choice(state.legal_actions()))
    yield state


@pytest.mark.parametrize(("name", "players"), partly_slow(TABLES, quick=[0, 4]))
def test_openspiels_own_test_passes(name, players):
    game = pyspiel.load_game(name, {"players": players, "must_capture": players == 3})
    pyspiel.random_sim_test(pickle.loads(pickle.dumps(game)), 2, serialize=True, verbose=False)


@pytest.mark.parametrize(("name", "players"), TABLES)
def test_it_is_the_deal_of_the_same_deck(name, players):
    game = pyspiel.load_game(name, {"players": players})
    *_, last = random_states(game, seed=players, first=[JACK, 0, JACK])
    left, history = list(te.PACK), last.full_history()
    dealt = (step.action for step in history if step.player == pyspiel.PlayerId.CHANCE)
    deck = [left.pop([card.kind for card in left].index(kind)) for kind in dealt]
    games = te.Games(game.rules, 1)
    games.reset(decks=[deck])

    state, observer = game.new_initial_state(), make_observation(game)
    for step in history:
        if step.player >= 0:
            expected, masks = games.observe()
            observer.set_from(state, step.player)
            assert state.legal_actions() == np.flatnonzero(masks[0]).tolist()
            assert all(np.array_equal(observer.dict[k], v[0]) for k, v in expected.items())
            games.step([step.action])
        state.apply_action(step.action)
    scores, sides = games.scores[0], game.rules.sides
    margins = scores - (scores.sum() - scores) / (sides - 1)
    assert state.returns() == [margins[seat % sides] for seat in range(players)]


@pytest.mark.parametrize(("name", "players"), partly_slow(TABLES, quick=[0, 4]))
def test_a_resampled_state_looks_the_same_and_hides_other_cards(name, players):
    game, rng = pyspiel.load_game(name, {"players": players}), random.Random(0)
    changed = Counter()
    for number, state in enumerate(random_states(game, seed=0, first=[JACK, JACK])):
        player = number % players
        other = state.resample_from_infostate(player, rng.random)
        assert other.current_player() == state.current_player()
        for seen in ("information_state", "observation"):
            for form in ("string", "tensor"):
                assert getattr(other, f"{seen}_{form}")(player) == getattr(state, f"{seen}_{form}")(
                    player
                )
        changed[other.history() != state.history()] += 1
    assert changed[True] > 5 * changed[False]


def test_chance_and_resampling_go_by_the_cards_that_are_left():
    game, rng = pyspiel.load_game("tablic"), random.Random(0)
    assert dict(game.new_initial_state().chance_outcomes())[1] == 3 / 52  # the plain twos
    state = game.new_initial_state()
    for kind in [0] * 4 + [2, 2, 2, 3, 3, 4] + [5, 5, 5, 5, 6, 6]:
        state.apply_action(kind)
    hands = [state.resample_from_infostate(0, rng.random).history()[10:] for _ in range(700)]
    drawn = Counter(kind for hand in hands for kind in hand)
    assert drawn[0] == 0
    assert [drawn[kind] for kind in (2, 3, 5, 7)] == pytest.approx([100, 200, 400, 400], abs=50)


def test_an_illegal_action_raises_and_changes_nothing():
    game = pyspiel.load_game("tablic")
    for number, state in enumerate(random_states(game, seed=0)):
        if number in (0, 10, 20) or state.is_terminal():
            before = state.history(), str(state)
            for action in (45, 46, -2, 10**6):
                with pytest.raises(pyspiel.SpielError):
                    state.apply_action(action)
            assert (state.history(), str(state)) == before
    for misuse in (state.chance_outcomes, lambda: state.resample_from_infostate(2, random.random)):
        with pytest.raises(pyspiel.SpielError):
            misuse()
    with pytest.raises(te.TablanetteError, match="players"):
        pyspiel.load_game("tablic", {"players": 5})


def test_openspiels_ismcts_is_an_agent_that_finds_a_plain_win():
    rules = te.Rules.preset("tablanette")
    view = te.Deal.from_position(rules, hands=["KS 5H", "2C 9D"], table="4H 10D KC KD").view(0)
    agent = agents.load("openspiel-ismcts,simulations=60", seed=0)
    assert agent.choose(view) == te.Move("KS", "4H 10D KC KD")
    deal, agent = (
        te.Deal(te.Rules.preset(), seed=0),
        agents.load("openspiel-ismcts,simulations=25", 0),
    )
    for _ in range(13):  # into the second batch, with a tree that reaches the other seat's turns
        deal.play(agent.choose(deal.view(deal.to_move)))
    quick = "openspiel-ismcts,simulations=2"
    first, again = (agents.evaluate(quick, "greedy", players=4, deals=1) for _ in "12")
    assert first.results == again.results
    assert first.agents[quick]["options"] == {"simulations": 2, "exploration": 1}


def decisions(state):
    if not state.is_terminal():
        yield from () if state.is_chance_node() else [state]
        for action in state.legal_actions():
            yield from decisions(state.child(action))


def most_cards(state):
    """The next action of the move that takes most cards, and then plays and takes the highest."""

    def order(move):
        values = [max(rules.values(card)) for card in (move.card, *move.captured)]
        return len(values), values[0], sorted(values[1:], reverse=True)

    rules, seat = state.get_game().rules, state.current_player()
    view = te.Games.from_state(rules, state.games).view(0, seat)
    own = itertools.takewhile(lambda step: step.player == seat, reversed(state.full_history()))
    actions = te.Turn(view).actions(max(view.legal_moves(), key=order))
    made = [step.action for step in own][::-1]
    return {
        actions[len(made)] if list(actions[: len(made)]) == made else state.legal_actions()[0]: 1
    }


@pytest.mark.slow
def test_openspiel_finds_the_known_information_states_and_exploitability_of_the_tiny_game():
    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability

    game = pyspiel.load_game("tablic-tiny")
    states = {s.information_state_string(): s for s in decisions(game.new_initial_state())}
    whole = [state for state in states.values() if state.games["playing"][0] < 0]
    assert len({tuple(state.information_state_tensor()) for state in whole}) == 2005
    assert len(whole) == 2155  # a string also has the order in which a capture's cards were taken
    table = policy.TabularPolicy(game, states=states)
    for name, state in states.items():
        table.policy_for_key(name)[:] = np.isin(range(len(te.ACTIONS)), list(most_cards(state)))
    assert exploitability.exploitability(game, table) == pytest.approx(0.790476, abs=1e-6)


def test_a_short_game_is_loaded_by_its_name_or_its_parameters():
    named = pyspiel.load_game("tablic-tiny")
    spelled = pyspiel.load_game("tablic(pack=AS AH 2S 2H 3S 3H QS QH,opening=1,batch=2,batches=1)")
    assert named.rules == spelled.rules == pyspiel.load_game(str(spelled)).rules
    assert pyspiel.load_game("tablic-tiny(batches=0,batch=1)").rules.batch_sizes == (1, 1, 1)
    assert named.new_initial_state().chance_outcomes() == [(kind, 0.25) for kind in (0, 1, 2, 11)]


@pytest.mark.parametrize("name", ["tablic", "tablanette(previews=false)", "xeri", "scopone"])
def test_python_is_answered_as_c_is(name):
    for state in random_states(pyspiel.load_game(name), seed=1):
        for player in [(), (0,), (1,)][not state.is_player_node() :]:
            for call in "legal_actions", "legal_actions_mask", "observation_tensor":
                answer = getattr(state, call)(*player)
                expected = getattr(pyspiel.State, call)(state, *player)
                assert (answer, [*map(type, answer)]) == (expected, [*map(type, expected)])


def test_a_clone_goes_its_own_way():
    for state in random_states(pyspiel.load_game("tablic"), seed=2):
        before = str(state), state.games.tobytes(), state.legal_actions()
        clone = state.clone()
        while not clone.is_terminal():
            clone.apply_action(clone.legal_actions()[-1])
        assert (str(state), state.games.tobytes(), state.legal_actions()) == before
