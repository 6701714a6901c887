import collections
import itertools
import random

import pytest
from playing import EVERY_TABLE, TABLIC, Nth, Spy, Trailer, label, most_points, trailed

import agents
import tablanette_env as te
from agents.cli import evaluate as command
from agents.players.best_response import BestResponse
from agents.search.endgame import solve
from agents.search.memory import for_any_position

SMALL = te.Rules.preset("tablic-small")


def played(rules, name, moves, **dealt):
    deal, agent = te.Deal(rules, **dealt), agents.load(name, seed=0)
    for _ in range(moves):
        deal.play(agent.choose(deal.view(deal.to_move)))
    return deal


def best_margin(deal, seat, target):
    if deal.is_over:
        return deal.scores[seat] - deal.scores[1 - seat]
    view, margins = deal.view(deal.to_move), []
    for move in deal.legal_moves() if deal.to_move == seat else [target.choose(view)]:
        (child := deal.copy()).play(move)
        margins.append(best_margin(child, seat, target))
    return max(margins)


def test_in_the_last_batch_it_is_the_exact_best_response_and_does_better_than_minimax():
    target, beyond_minimax = agents.load("champion-1-net"), 0
    for seed, seat in itertools.product(range(10), range(2)):
        deal = played(TABLIC, "champion-1-net", 40 + seat, seed=seed)
        expected, players = best_margin(deal, seat, target), [target, target]
        beyond_minimax += expected - solve(deal.view(seat)).margin
        players[seat] = BestResponse(target)
        while not deal.is_over:
            deal.play(players[deal.to_move].choose(deal.view(deal.to_move)))
        assert deal.scores[seat] - deal.scores[1 - seat] == expected
    assert beyond_minimax > 0


@pytest.mark.slow
def test_the_command_finds_more_in_a_bot_than_the_first_champion_does(tmp_path, capsys):
    arguments = "--exploit", "greedy", "--probe", "search", "--samples", "16", "--deals", "40"
    command.main([*arguments, "--json", str(tmp_path / "found.json")])
    assert "a search that knows the policy of greedy makes +" in capsys.readouterr().out
    (found,) = agents.Exploit.load(tmp_path / "found.json").results
    assert found.opponent == "greedy"
    by_network = agents.evaluate("champion-1-net", "greedy", deals=2000).results[0].margin
    assert found.margin_ci[0] > by_network


@pytest.mark.parametrize("seed", range(3))
def test_it_tells_a_mixs_member_from_the_earlier_batches(seed):
    members = [Nth(0), Nth(-1), Trailer()]
    probe = BestResponse(agents.load([(member, 1) for member in members]))
    for member in members[:2]:
        deal = played(TABLIC, member, 40, seed=seed)
        expected = best_margin(deal, 0, member)
        while not deal.is_over:
            deal.play([probe, member][deal.to_move].choose(deal.view(deal.to_move)))
        assert deal.scores[0] - deal.scores[1] == expected


class Counting:
    """Its play depends on how many turns it remembers."""

    def reset(self, seed):
        self.turns = 0

    def choose(self, view):
        self.turns += 1
        return Nth(self.turns * self.turns // 3).choose(view)


class Uncounting:
    """The same play, worked out from the view."""

    def choose(self, view):
        return Nth((len(view.moves) // 2 + 1) ** 2 // 3).choose(view)


def test_a_target_that_remembers_is_shown_its_earlier_turns():
    for seed in range(3):
        deal = played(TABLIC, Uncounting(), 42, seed=seed)
        expected = best_margin(deal, 0, Uncounting())
        players = BestResponse(Counting()), Uncounting()
        while not deal.is_over:
            deal.play(players[deal.to_move].choose(deal.view(deal.to_move)))
        assert deal.scores[0] - deal.scores[1] == expected


def test_a_target_whose_reset_only_seeds_it_is_asked_directly():
    class Dice:
        def reset(self, seed):
            self.rng = random.Random(seed)

        def choose(self, view):
            return self.rng.choice(view.legal_moves())

    assert isinstance(for_any_position(Dice(), TABLIC), Dice)
    assert not isinstance(for_any_position(Counting(), TABLIC), Counting)


def test_against_the_solver_it_makes_the_minimax_margin():
    deal = played(TABLIC, "counter", 36, seed=1)
    expected = solve(deal.view(0)).margin
    target = agents.load("greedy,endgame=true")
    while not deal.is_over:
        deal.play([BestResponse(target), target][deal.to_move].choose(deal.view(deal.to_move)))
    assert deal.scores[0] - deal.scores[1] == expected


class Witness(Nth):
    """All its copies note who is asked about which seat, where the probe has its own."""

    asked = collections.Counter()

    def choose(self, view):
        self.asked[self.place, view.seat] += 1
        return super().choose(view)


@pytest.mark.parametrize("players", [3, 4])
def test_a_teams_members_are_asked_about_the_seats_that_the_arena_gives_them(players):
    rules = te.Rules.preset("scopa", players)
    team = agents.load([Witness(0), Witness(1)])
    for seat in range(players):
        Witness.asked.clear()
        for seed in range(3):
            BestResponse(team, 2).choose(
                played(rules, "greedy", players + seat, seed=seed).view(seat)
            )
        seats = [(seat + 1) % 3, (seat + 2) % 3] if players == 3 else [1 - seat % 2, 3 - seat % 2]
        assert set(Witness.asked) == set(enumerate(seats))


def test_the_target_at_the_table_sees_the_real_deals_alone():
    target = Spy("counter")
    agents.evaluate(BestResponse(target, samples=4), target, rules=SMALL, deals=2)
    assert 0 < len(target.views) <= 2 * 2 * 3


@pytest.mark.parametrize("rules", [*EVERY_TABLE, SMALL], ids=label)
def test_reshuffling_the_hidden_cards_changes_none_of_its_moves(rules):
    target = agents.load({"counter": 2, "random": 1})
    for moves in (1, rules.players + 1):
        deal = played(rules, "counter", moves, seed=moves)
        view = deal.view(deal.to_move)
        views = [view, *(view.sample_deal(seed).view(view.seat) for seed in range(2))]
        assert len({BestResponse(target, samples=4).choose(each) for each in views}) == 1


@pytest.mark.parametrize(
    ("target", "table"),
    [
        ("champion-net,sample=true", {"game": "tablanette", "players": 3}),
        ("champion-net", {"game": "xeri"}),
        ("{greedy: 1, counter: 1}+builder", {"game": "scopa", "players": 4}),
        (agents.from_policy(most_points, sample=True), {"game": "tablic-small"}),
        ("champion,work=20", {"game": "tablic-small"}),
        ({"ismcts,iterations=8": 1, "most-cards": 1}, {"game": "tablic-small"}),
    ],
)
def test_it_takes_any_agent_in_any_game(target, table):
    assert agents.exploit(target, probe="search", samples=2, deals=1, **table).results[0].deals == 1


def test_on_a_huge_table_it_asks_its_target_less_than_on_a_usual_one():
    asked = []

    def trails(observations, masks):
        asked.append(len(masks))
        return -observations["previews"][..., 17].astype(float)

    def work_for(deal):
        asked.clear()
        deal.play(BestResponse(agents.from_policy(trails)).choose(deal.view(deal.to_move)))
        return sum(asked)

    usual = max(work_for(te.Deal(TABLIC, seed)) for seed in range(3))
    assert all(work_for(trailed(TABLIC, moves)) < usual for moves in (26, 36, 47))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"probe": "serach"}, 'Did you mean "search"'),
        ({"probe": "search", "out": "runs/a"}, "trains nothing"),
        ({"probe": "search", "samples": 0}, "samples"),
        ({"samples": 8, "probe": "training"}, "samples is for the search probe"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.exploit("greedy", **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    "target",
    ["greedy", agents.from_policy(most_points, sample=True), {"most-cards": 1, "no-sweep": 2}],
)
def test_it_finds_nearly_all_that_an_exact_best_response_does(target):
    probe = BestResponse(agents.load(target))
    (found,) = agents.evaluate_exactly(probe, [target], game="tablic-tiny").results
    (exact,) = agents.exploit(target, game="tablic-tiny").results
    assert 0.95 * exact.margin < found.margin <= exact.margin + 1e-9


def test_a_long_probe_says_how_long_it_will_take(monkeypatch, capsys):
    monkeypatch.setattr("agents.io.long_job._MEASURED_SECONDS", 0)
    monkeypatch.setattr("agents.io.long_job._LONG_SECONDS", 0)
    agents.exploit("greedy", game="tablic-small", samples=2, deals=3)
    assert "search probe of greedy: some 18 moves, which will take" in capsys.readouterr().err


class Broken(Nth):
    def choose(self, view):
        raise ValueError("no idea")


def test_a_target_that_fails_on_a_guess_gets_the_blame():
    with pytest.raises(agents.AgentError, match=r"^Broken, asked about a guess"):
        agents.exploit(Broken(), game="tablic-small", probe="search", deals=1)


def test_a_search_shows_a_bot_that_remembers_its_earlier_turns():
    view = played(TABLIC, Uncounting(), 8, seed=0).view(0)
    searches = [agents.PolicySearch(bot, work=100) for bot in (Counting(), Uncounting())]
    assert searches[0].prior(view) == searches[1].prior(view)
    ends = []
    for search in searches:
        search.roll_out(games := te.Games.from_deals([view.sample_deal(0)]))
        ends.append(games.view(0, 0).moves)
    assert ends[0] == ends[1]


def test_the_probe_does_not_take_the_blame_for_its_target():
    broken = agents.from_policy(lambda observations, masks: masks * float("nan"))
    with pytest.raises(te.TablanetteError, match=r"^The policy returned NaN"):
        agents.exploit(broken, game="tablic-tiny", probe="search", deals=2)
