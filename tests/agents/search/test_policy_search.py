import itertools
import pickle
import random

import gymnasium
import numpy as np
import pytest
import torch
from own_networks import Rows
from playing import EVERY_TABLE, TABLANETTE, TABLIC, deck_with, label, trailed
from running import SAMPLES
from sb3_contrib import MaskablePPO

import agents
import tablanette_env as te
from agents.players.identity import identify
from agents.players.searching import SearchAgent
from agents.players.shipped import shipped_files
from agents.search import budgets

RUN = SAMPLES / "format-1" / "run"
SMALL = te.Rules.preset("tablic-small")


class Whimsical:
    def reset(self, seed):
        self.rng = random.Random(seed)

    def choose(self, view):
        return view.random_move(self.rng.getrandbits(32))


class Lookahead(te.GamesAgent):
    """It reads every hand of the games that it is given."""

    def act(self, games, seeds):
        masks = games.observe()[1]
        hands = games.state_with_hidden_cards["hands"].sum(axis=1) % 1009
        return ((hands[:, None] * np.arange(masks.shape[1]) % 11 + 1) * masks).argmax(axis=1)


def stock_model():
    env = gymnasium.make("tablanette_env:Tablic-v0", flat=True)
    return MaskablePPO("MlpPolicy", env, device="cpu", policy_kwargs={"net_arch": [4]})


def own_module():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return agents.from_policy(Rows(), lookahead=True, sample=True)


KINDS = {
    "run": lambda: RUN,
    "dmc": lambda: SAMPLES / "format-2" / "dmc",
    "stock": stock_model,
    "module": own_module,
    "function": lambda: "builder",
    "bot": lambda: "counter",
    "class": Whimsical,
    "games": Lookahead,
}


def views_of(rules, seed=0):
    deal, bot = te.Deal(rules, seed=seed), agents.load("greedy", seed=0)
    while not deal.is_over:
        yield deal, deal.view(deal.to_move)
        deal.play(bot.choose(deal.view(deal.to_move)))


@pytest.mark.parametrize("kind", KINDS)
def test_reshuffling_the_hidden_cards_changes_no_searched_move(kind):
    """A view has been stripped of the hidden cards, so these have them put back."""
    search = agents.load(KINDS[kind](), search=True, work=300, endgame=False)
    rules = getattr(search.agent, "rules", TABLIC)
    found = []
    search.pick = lambda values: found.append(values) or next(iter(values))
    for deal, view in itertools.islice(views_of(rules), 3, 16, 6):
        for hidden in deal, view.sample_deal(1):
            unstripped = deal.view(view.seat)
            unstripped._games = hidden.state.copy()
            search.reset(0)
            assert search.choose(unstripped) in view.legal_moves()
        assert found[-2] == found[-1]


def marked(rules):
    marks = [] if rules in (TABLIC, SMALL) else [pytest.mark.slow]
    return pytest.param(rules, marks=marks, id=label(rules) if rules != SMALL else "small")


@pytest.mark.parametrize("rules", list(map(marked, [*EVERY_TABLE, SMALL])))
def test_it_plays_every_table(rules):
    found = agents.evaluate("counter,search=true,work=400", "random", rules=rules, deals=1)
    assert found.results[0].deals == 1


@pytest.mark.slow
def test_the_search_beats_its_own_agent():
    """Both have the solver, so with no search each mirrored pair of deals would be a tie."""
    pair = "builder,search=true,work=4000", "builder,endgame=true"
    assert agents.evaluate(*pair, deals=100, decks="validation").results[0].margin_ci[0] > 0


def test_a_hand_with_the_card_for_a_capture_that_was_passed_over_is_seldom_drawn():
    deal = te.Deal(TABLIC, deck=deck_with("KH KD KC 9D", "2S 2H 3S 3H 5S 5H"))
    deal.play(te.Move("2S"))
    shares = []
    for belief in True, False:
        search = agents.PolicySearch(agents.load("greedy"), belief=belief)
        search.reset(0)
        games = search.sample(deal.view(1), 200)
        hands = [games.deal_with_hidden_cards(index).hand(0) for index in range(200)]
        shares.append(np.mean([any(card.rank in "K9" for card in hand) for hand in hands]))
    assert shares[0] < shares[1] / 2


def test_each_part_can_be_replaced():
    deal = te.Deal(TABLIC, seed=0)
    view = deal.view(0)
    trails = [te.Move(card) for card in view.hand[::5]]

    class Replaced(agents.PolicySearch):
        def prior(self, view):
            return dict.fromkeys(trails, 0.0)

        def sample(self, view, number):
            return te.Games.from_deals([deal] * number)

        def evaluate(self, games, side):
            assert games.deal_with_hidden_cards(0).hand(1) == deal.hand(1)
            return np.zeros(len(games)) + 3

        def pick(self, values):
            assert values == dict.fromkeys(trails, 3.0)
            return trails[1]

    assert agents.load("greedy", search=Replaced, work=200).choose(view) == trails[1]


@pytest.mark.parametrize(
    ("part", "result", "message"),
    [
        ("prior", lambda view: {}, "prior must be a dict"),
        ("prior", lambda view: {te.Move(view.unseen[0]): 0}, "is illegal"),
        ("sample", lambda view, number: te.Games(view.rules, number, 5), "must return a Games"),
        ("evaluate", lambda games, side: [0], "a margin for each game"),
        ("evaluate", lambda games, side: np.full(len(games), np.nan), "returned NaN"),
    ],
)
def test_a_part_that_returns_nonsense_is_named(part, result, message):
    search = agents.PolicySearch(agents.load("greedy"), work=200)
    setattr(search, part, result)
    with pytest.raises(te.TablanetteError, match=message):
        search.choose(te.Deal(TABLIC, seed=0).view(0))


def test_a_network_that_gives_nan_is_refused():
    policy = agents.from_policy(lambda observations, masks: masks * np.nan)
    with pytest.raises(te.TablanetteError, match="returned NaN"):
        agents.load(policy, search=True).choose(te.Deal(TABLIC, seed=0).view(0))
    champion = agents.load(shipped_files()["tablic", 2]).model
    broken = type(champion)("mine", champion.header, dict(champion.weights))
    broken.weights["deep"] = broken.weights["deep"] * np.nan
    with pytest.raises(te.TablanetteError, match="mine has weights that are NaN"):
        broken.for_search()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (f"{RUN},search=true,work=0", "work must be"),
        (f"{RUN},search=true,ms=0", "ms must be"),
        (f"{RUN},search=true,ms=5,work=5", "not both"),
        (f"{RUN},search=true,match=false", "option of"),
        (f"{RUN},search=maybe", "search must be"),
        ("champion,search=true", "search of its own"),
        ("search,search=true", "search of its own"),
    ],
)
def test_bad_options_are_refused(spec, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.load(spec)


def positions_asked(view, **budget):
    asked = []

    def policy(observations, masks):
        asked.append(len(masks))
        return observations["previews"][..., -9]

    agents.load(agents.from_policy(policy), seed=0, search=True, **budget).choose(view)
    return sum(asked)


def test_the_work_follows_the_budget_and_shrinks_on_a_huge_table():
    usual = positions_asked(trailed(TABLIC, 1).view(1))
    assert usual / 20 < positions_asked(trailed(TABLIC, 1).view(1), work=1000) < usual / 4
    for moves in 25, 35:
        assert positions_asked(trailed(TABLIC, moves).view(1)) < usual


def test_a_budget_in_time_stops_after_the_round_in_which_it_runs_out(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(budgets, "perf_counter", lambda: next(ticks) * 0.003)
    search = agents.PolicySearch(agents.load("greedy"), ms=5)
    rounds = []
    search.evaluate = lambda games, side: rounds.append(len(games)) or np.zeros(len(games))
    search.prior = lambda view: {te.Move(card): 0.0 for card in view.hand}
    search.choose(te.Deal(TABLIC, seed=0).view(0))
    assert len(rounds) == 2


def test_its_description_loads_it_again():
    specs = [str(RUN), "greedy", "builder"]
    specs += [f"{each},search=true{more}" for each in specs for more in ("", ",endgame=false,ms=5")]
    specs += [
        f"{RUN},search=true,{more}" for more in ("sample=true", "any_table=true", "belief=false")
    ]
    identities = [identify(agents.load(spec)) for spec in specs]
    assert len({each.key for each in identities}) == len(specs)
    assert identities == [identify(agents.load(each.description)) for each in identities]
    assert identify(agents.load(agents.load(RUN), search=True)) == identities[3]
    assert identify(pickle.loads(pickle.dumps(agents.load(specs[3])))) == identities[3]


def test_a_searching_model_keeps_to_its_own_table():
    spec = f"{RUN},search=true,work=100"
    with pytest.raises(te.TablanetteError, match="cannot play"):
        agents.evaluate(spec, "greedy", rules=TABLANETTE, deals=1)
    assert agents.evaluate(spec, "greedy", deals=1).rules == agents.load(RUN).rules
    assert agents.evaluate(f"{spec},any_table=true", "greedy", rules=TABLANETTE, deals=1).results


def test_the_champions_network_keeps_its_compiled_search():
    searcher = agents.load("champion-net", search=True)
    assert identify(searcher) == identify(agents.load("champion"))
    assert isinstance(searcher.inner, SearchAgent)
    assert searcher.inner.policy_search(TABLIC) is None


@pytest.mark.parametrize("game", ["xeri", "scopa", "scopone"])
def test_in_the_relatives_only_the_second_champion_keeps_the_parts_of_search(game):
    rules = te.Rules.preset(game)
    file = shipped_files()[game, rules.players]
    specs = "champion-2", "champion", f"{file},search=true"
    searches = [agents.load(spec).inner.policy_search(rules) for spec in specs]
    assert [type(each) for each in searches] == [type(None), *[agents.PolicySearch] * 2]
