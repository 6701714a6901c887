"""Teams and mixes in the arena."""

import numpy as np
import pytest
from playing import TABLIC, Nth, Spy, Trailer, margin_of, played_by_hand

import agents
import tablanette_env as te

THREE, FOUR = (te.Rules.preset("tablic", players) for players in (3, 4))
A, B, C, D = map(Nth, range(4))


def margins(*arguments, **options):
    return agents.evaluate(*arguments, **options).to_pandas()["margin"].tolist()


def by_hand(rules, line_ups, decks):
    """`line_ups` has one for each side that the agent takes."""
    return [
        margin_of(played_by_hand(rules, line_up, deck, side).scores, side)
        for deck in range(decks)
        for side, line_up in enumerate(line_ups)
    ]


def test_partners_sit_in_their_order_of_play():
    # From side 1, the opponent who plays first is the one before the agent.
    expected = by_hand(FOUR, [[A, C, B, D], [A, D, B, C]], 3)
    assert margins([A, B], [[C, D]], players=4, deals=3) == expected
    spelled = [f"playing:Nth,place={n}+playing:Nth,place={n + 1}" for n in (0, 2)]
    assert margins(*spelled, players=4, deals=3) == expected
    assert margins([B, A], [[C, D]], players=4, deals=3) != expected


def test_of_two_opponents_the_first_plays_after_the_agent():
    assert margins(A, [[B, C]], players=3, deals=3) == by_hand(THREE, [[A, B, C]] * 3, 3)


def test_a_team_that_is_asked_for_a_move_asks_the_member_of_that_seat():
    first, second = agents.load([A, B]), agents.load([C, D])
    deal = played_by_hand(FOUR, [first, second] * 2, 0, 0)
    assert deal.moves == played_by_hand(FOUR, [A, C, B, D], 0, 0).moves


def test_built_in_members_play_in_batches_as_they_do_one_by_one():
    singly = margins([Spy("counter"), Spy("random")], "greedy", players=4, deals=3)
    assert margins("counter+random", "greedy", players=4, deals=3) == singly
    options = {"players": 4, "deals": 20, "matches": 3}
    team, plain = (agents.evaluate(a, "greedy", **options) for a in ("counter+counter", "counter"))
    assert team.outcomes[0].data == plain.outcomes[0].data
    assert team.results[0].matches_won == plain.results[0].matches_won


def test_a_mix_draws_a_member_for_each_deck_by_its_weight():
    def by_deck(opponent):
        return np.reshape(margins("counter", opponent, deals=2000), (-1, 2))

    mixed = by_deck("{random: 1, counter: 0, greedy: 3}")
    is_random, is_greedy = ((mixed == by_deck(name)).all(axis=1) for name in ("random", "greedy"))
    assert (is_random | is_greedy).all()
    assert 0.22 < np.mean(is_random[is_random != is_greedy]) < 0.28  # 0.25 ± 0.01
    assert (by_deck({"random": 0.25, "greedy": 0.75}) == mixed).all()
    assert (by_deck([("random", 1), ("greedy", 3)]) == mixed).all()


def test_each_seat_draws_from_a_mix_by_itself():
    mixed, *fixed = (
        agents.evaluate("counter", opponents, players=3, deals=400).outcomes[0].tallies(THREE)
        for opponents in (
            {"random": 1, "greedy": 1},
            *(f"{a}+{b}" for a in ("random", "greedy") for b in ("random", "greedy")),
        )
    )
    counts = [(mixed == each).all(axis=(1, 2, 3)).sum() for each in fixed]
    assert sum(counts) == 400
    assert 70 < min(counts) <= max(counts) < 130  # 100 ± 9


def test_a_mix_that_is_asked_for_moves_draws_at_each_reset():
    mix, view, trails = agents.load({Trailer(): 1, A: 3}), te.Deal(TABLIC, 0).view(0), 0
    for seed in range(400):
        mix.reset(seed)
        trails += mix.choose(view) == te.Move(view.hand[0])
    assert 70 < trails < 130


def test_an_agent_against_itself_shows_the_edge_of_the_leader():
    result = agents.evaluate(A, A, deals=4).results[0]
    leads = by_hand(TABLIC, [[A, A]], 4)
    assert (result.margin, result.margin_ci, result.opponent) == (0, None, result.agent)
    assert result.by_seat == [np.mean(leads), -np.mean(leads)]
    assert result.leader_margin == np.mean(leads) != 0


def test_a_member_that_fails_is_blamed_on_its_own_side():
    class Broken:
        def choose(self, view):
            raise ValueError("no idea")

    with pytest.raises(agents.AgentError, match=r"^greedy\+Broken raised ValueError"):
        agents.evaluate(["greedy", Broken()], "counter", players=4, deals=1)
    with pytest.raises(agents.AgentError, match=r"^\{Broken: 1\} raised ValueError"):
        agents.evaluate("counter", {Broken(): 1}, deals=1)


@pytest.mark.parametrize(
    ("agent", "opponent", "players", "message"),
    [
        ("greedy+counter", "greedy", 2, "with 2 players an agent has no partner"),
        ("greedy+counter", "greedy", 3, "with 3 players an agent has no partner"),
        ("greedy", "greedy+counter", 2, "there is one opposing seat"),
        ("greedy+counter+random", "greedy", 4, "does not fit any table"),
        (["greedy"], "greedy", 4, "does not fit any table"),
    ],
)
def test_a_line_up_that_does_not_fit_is_refused(agent, opponent, players, message, tmp_path):
    with pytest.raises(te.TablanetteError, match=message):
        agents.evaluate(agent, opponent, players=players)
    with pytest.raises(te.TablanetteError, match=r"no partner|does not fit"):
        agents.tournament([agent, opponent], players=players, out=tmp_path / "arena")
    assert not list(tmp_path.iterdir())


def test_two_objects_of_one_class_have_two_names_in_a_team():
    assert agents.load([Nth(0), Nth(1)]).name == "Nth+Nth (2)"
    assert agents.load("greedy+greedy").name == "greedy+greedy"


def test_a_mix_of_one_team_is_that_team():
    mixed, team = (
        agents.evaluate("random", each, players=4, deals=2).results
        for each in ({"[greedy, counter]": 1.0}, "greedy+counter")
    )
    assert mixed == team


def test_an_evaluation_says_who_sat_at_each_table():
    found = agents.evaluate("greedy", ["counter", ["random", "counter"]], players=3, deals=2)
    assert "greedy alone, against two copies of counter\n" in str(found)
    assert "greedy alone, against the team random+counter\n" in str(found)
