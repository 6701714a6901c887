import itertools
import math
from collections import Counter

import numpy as np
import pytest
from playing import TABLANETTE, TABLES, TABLIC, deck_with, label

import agents
import tablanette_env as te
from agents.nn.compiled.positions import BELIEF_SIZE, SCRATCH
from agents.players.shipped import shipped_model
from agents.search.belief_loss import log_losses
from agents.search.search_root import SearchRoot, card_probabilities
from tablanette_env.engine.api import hand_probabilities
from tablanette_env.engine.cardsets import counts_of
from tablanette_env.game.cards import from_set, to_set


def weight(belief, hand):
    kinds = Counter(card.kind for card in hand)
    return math.exp(sum(belief[k] + (n - 1) * belief[15 + k] for k, n in kinds.items()))


@pytest.mark.parametrize("drawn", [1, 2, 4, 6])
def test_the_odds_are_those_of_listing_every_hand(drawn):
    pool = [
        te.Card(name)
        for name in ["AS", "AH", "AD", "AC", "2C", "2H", "5D", "5S", "5H", "10D", "KS"]
    ]
    belief = np.random.default_rng(drawn).normal(0, 1.5, BELIEF_SIZE)
    hands = {hand: weight(belief, hand) for hand in itertools.combinations(pool, drawn)}
    scratch = np.zeros(1, SCRATCH).view(np.recarray)[0]
    whole = hand_probabilities.weigh_hands(belief, counts_of(to_set(pool)), drawn, 0, scratch)
    assert whole == pytest.approx(sum(hands.values()))
    for kind in range(15):
        copies = [(sum(card.kind == kind for card in hand), w) for hand, w in hands.items()]
        assert scratch.holds[0, kind] == pytest.approx(sum(w for n, w in copies if n) / whole)
        extras = sum(w * (n - 1) for n, w in copies if n)
        assert scratch.extras[0, kind] == pytest.approx(extras / whole)


def after(rules, deck, *moves):
    deal = te.Deal(rules, deck=deck_with(deck))
    for card, *captured in map(str.split, moves):
        deal.play(te.Move(card, captured))
    return deal


PASSED_OVER = "KH QH 10D 3C  4S 5S 6S 7S 8S 9S  2S 4H 5H 6H 7H 8H"


def test_a_seat_that_passes_over_a_rich_capture_is_thought_to_lack_the_card():
    view = after(TABLIC, PASSED_OVER, "4S").view(1)
    chances = card_probabilities(shipped_model("tablic", 2), view)[0]
    assert sum(chances.values()) == pytest.approx(5)
    assert 0 < chances["QS"] < 0.5 * 5 / len(view.unseen)


def test_hands_are_proposed_by_the_belief():
    model, view = shipped_model("tablic", 2), after(TABLIC, PASSED_OVER, "4S").view(1)
    hands = SearchRoot(model, view, True).sampler.propose(8000, 1)["hands"]
    assert set(hands[:, 1].tolist()) == {to_set(view.hand)}
    drawn = Counter(card for hand in hands[:, 0].tolist() for card in from_set(hand))
    for card, chance in card_probabilities(model, view)[0].items():
        assert drawn[card] / 8000 == pytest.approx(chance, abs=0.025)


def test_buried_jacks_stay_with_the_dealer_in_every_determinization():
    rules, bot = TABLES[4], agents.load("counter", seed=0)
    deal = te.Deal(rules, deck=deck_with("JS JH"))
    while deal.stock_size:
        deal.play(bot.choose(deal.view(deal.to_move)))
    root = SearchRoot(shipped_model("tablanette", 3), deal.view(0), True)
    for hands in root.sampler.draw(50, 0)["hands"].tolist():
        assert {"JS", "JH"} <= set(from_set(hands[2]))
        assert sum(hands) == to_set(card for seat in range(3) for card in deal.hand(seat))


@pytest.mark.parametrize("opponent", ["champion-net", "counter"])
@pytest.mark.parametrize("rules", [TABLIC, TABLANETTE], ids=label)
@pytest.mark.slow
def test_the_network_beats_a_uniform_draw_and_the_sampler_beats_the_network(rules, opponent):
    model = shipped_model(rules.game, 2)
    pair = agents.load("champion-net"), agents.load(opponent)
    losses = log_losses(model, *pair, decks=60, seed=0, which="validation")
    for gains in -np.diff(losses).T:
        assert gains.mean() > 3 * gains.std() / math.sqrt(len(gains))
