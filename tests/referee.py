"""A slow, plain second copy of the rules, which checks the engine and shares no code with it.

Cards are names such as "10D". It tries every subset and every reading of the aces.
"""

import copy
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import comb

RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
PACK = [rank + suit for rank in RANKS for suit in "CDHS"]
READINGS = {"A": (1, 11), "J": (12,), "Q": (13,), "K": (14,)}


def rank(card):
    return card[:-1]


def kind(card):
    return card if card in ("2C", "10D") else rank(card)


def effect(card, captured):
    """What is left of a move when the suits that do not matter are forgotten."""
    return kind(card), tuple(sorted(map(kind, captured)))


def readings(card):
    return READINGS.get(rank(card)) or (int(rank(card)),)


def points(rules, cards):
    worth = {"2C": rules.two_of_clubs, "10D": 2, "A": 1, "10": 1, "J": 1, "Q": 1, "K": 1}
    return sum(worth.get(kind(card), 0) for card in cards)


@cache
def divides(values, target):
    """Whether the sorted numbers fall into groups that each sum to `target`."""
    if not values:
        return True
    if sum(values) % target:
        return False
    *rest, largest = values
    for size in range(len(rest) + 1):
        for companions in set(combinations(rest, size)):
            others = tuple(sorted((Counter(rest) - Counter(companions)).elements()))
            if largest + sum(companions) == target and divides(others, target):
                return True
    return False


def valid_sums(card, captured):
    """The played value plus the captured values, under each reading that makes a capture."""
    return [
        target + sum(values)
        for target in readings(card)
        for values in product(*map(readings, captured))
        if divides(tuple(sorted(values)), target)
    ]


def is_capture(rules, card, captured, table):
    if not captured:
        return False
    if rules.game == "tablanette" and rank(card) == "J":
        return len(captured) == len(table)
    if rules.game == "tablanette" and any(rank(other) == "J" for other in captured):
        return False
    return bool(valid_sums(card, captured))


def captures(rules, card, table):
    """One capture for each distinct effect."""
    return _captures(rules, card, tuple(sorted(table)))


@cache
def _captures(rules, card, table):
    by_kind = {}
    for other in table:
        by_kind.setdefault(kind(other), []).append(other)
    choices = [[same[:n] for n in range(len(same) + 1)] for same in by_kind.values()]
    subsets = (tuple(card for part in parts for card in part) for parts in product(*choices))
    return [subset for subset in subsets if is_capture(rules, card, subset, table)]


def legal_moves(rules, hand, table):
    moves = []
    for card in hand:
        found = captures(rules, card, table)
        moves += [(card, capture) for capture in found]
        if not (rules.must_capture and found):
            moves.append((card, ()))
    return moves


def sweep_bonus(rules, card, captured, table):
    if not captured or len(captured) < len(table):
        return 0
    if rules.game == "tablic":
        return 1
    return 0 if rank(card) == "J" else max(valid_sums(card, captured))


def gain(rules, card, captured, table):
    if not captured:
        return Fraction(0)
    bonus = sweep_bonus(rules, card, captured, table)
    return points(rules, [card, *captured]) + bonus + Fraction(len(captured) + 1, 5)


def best_gain(rules, card, table):
    return max(
        (gain(rules, card, taken, table) for taken in captures(rules, card, table)), default=0
    )


def table_after(card, captured, table):
    return [other for other in table if other not in captured] if captured else [*table, card]


def best(figures):
    return [figure == max(figures) and figures.count(figure) == 1 for figure in figures]


class Deal:
    """Of Tablić or Tablanette. `referee_relatives` has the other games."""

    kind = staticmethod(kind)

    def __init__(self, rules, deck, leader=0):
        self.rules, self.leader, self.deck, self.stock = rules, leader, deck, list(deck)
        self.sides = 3 if rules.players == 3 else 2
        self.dealer = (leader - 1) % rules.players
        self.table, self.buried = [], []
        self.lay_table()
        self.batches = self.batch_sizes()
        self.length, self.last_batch = (
            n * rules.players for n in (sum(self.batches), self.batches[-1])
        )
        self.stock, self.undealt = self.stock[: self.length], self.stock[self.length :]
        self.hands = [[] for _ in range(rules.players)]
        self.piles = [[] for _ in range(self.sides)]
        self.history = []  # (seat, card, captured, bonus)
        self.deal_batch()

    def lay_table(self):
        while len(self.table) < (4 if self.rules.opening is None else self.rules.opening):
            card = self.stock.pop(0)
            if self.rules.game == "tablanette" and rank(card) == "J":
                self.stock.append(card)
                self.buried.append(card)
            else:
                self.table.append(card)
        if self.rules.show_bottom and not self.buried:
            self.buried.append(self.stock[-1])

    def batch_sizes(self):
        three = [6, 6, 4] if self.rules.game == "tablic" else [4, 4, 4, 4]
        if self.rules.players > 2:
            return {3: three, 4: [6, 6]}[self.rules.players]
        sizes, left = [], len(self.stock)
        while left >= 2 and len(sizes) != self.rules.batches:
            sizes.append(min(self.rules.batch or 6, left // 2))
            left -= 2 * sizes[-1]
        return sizes

    def captures(self, card, table):
        return captures(self.rules, card, table)

    def sweep_bonus(self, card, captured, table):
        return sweep_bonus(self.rules, card, captured, table)

    def gain(self, card, captured, table):
        return gain(self.rules, card, captured, table)

    def effect(self, card, captured):
        return self.kind(card), tuple(sorted(map(self.kind, captured)))

    def deal_batch(self):
        size = self.batches.pop(0)
        for turn in range(self.rules.players):
            seat = (self.leader + turn) % self.rules.players
            self.hands[seat], self.stock = self.stock[:size], self.stock[size:]

    @property
    def to_move(self):
        return (self.leader + len(self.history)) % self.rules.players

    @property
    def is_over(self):
        return len(self.history) == self.length

    def legal_moves(self):
        moves = []
        for card in self.hands[self.to_move]:
            found = self.captures(card, self.table)
            moves += [(card, capture) for capture in found]
            if not (self.rules.must_capture and found):
                moves.append((card, ()))
        return moves

    def play(self, card, captured):
        seat = self.to_move
        self.hands[seat].remove(card)
        bonus = self.sweep_bonus(card, captured, self.table)
        self.history.append((seat, card, captured, bonus))
        self.table = table_after(card, captured, self.table)
        if captured:
            self.piles[seat % self.sides] += [card, *captured]
        if not any(self.hands) and self.batches:
            self.deal_batch()

    def after(self, card, captured):
        twin = copy.copy(self)
        twin.hands, twin.piles = [list(h) for h in self.hands], [list(p) for p in self.piles]
        twin.history, twin.batches = list(self.history), list(self.batches)
        twin.play(card, captured)
        return twin

    def final_scores(self):
        rules = self.rules
        made = [number for number, (_, _, captured, _) in enumerate(self.history) if captured]
        piles = [list(pile) for pile in self.piles]
        if rules.leftovers == "dealer":
            piles[self.dealer % self.sides] += self.table
        elif made:
            piles[self.history[made[-1]][0] % self.sides] += self.table
        scores = self.pile_scores(piles)
        void = {"last_capture": made[-1:], "last_card": [self.length - 1], "counts": []}[
            rules.last_tabla
        ]
        for number, (seat, _, _, bonus) in enumerate(self.history):
            scores[seat % self.sides] += 0 if number in void else bonus
        return tuple(scores)

    def pile_scores(self, piles):
        sizes = [len(pile) for pile in piles]
        is_won = [size >= 27 for size in sizes] if self.rules.game == "tablanette" else best(sizes)
        return [points(self.rules, pile) + 3 * won for pile, won in zip(piles, is_won, strict=True)]

    def next_hand(self):
        """What the mover knows of the next hand: (certain cards, unseen cards, how many of those).

        A card from the dealer's last batch is taken to be a buried one if it is of that kind.
        """
        seat, players = self.to_move, self.rules.players
        following = (seat + 1) % players
        size = len(self.hands[following]) or (self.batches[0] if self.batches else 0)
        hidden = [c for s in range(players) if s != seat for c in self.hands[s]]
        hidden += self.stock + self.undealt
        due, known = len(self.buried), self.buried and kind(self.buried[0])
        if not self.stock:
            played = self.history[self.length - self.last_batch :]
            due = max(0, due - sum(s == self.dealer and kind(c) == known for s, c, _, _ in played))
            due *= seat != self.dealer
        placed = [card for card in hidden if kind(card) == known][:due]
        certain = placed if following == self.dealer and not self.stock else []
        return certain, [card for card in hidden if card not in placed], size - len(certain)

    def expected_best(self, value_of):
        """The expected highest `value_of(card)` in the next hand."""
        certain, unseen, drawn = self.next_hand()
        floor = max(map(value_of, certain), default=0)
        if not drawn:
            return floor
        values = sorted(map(value_of, unseen))
        # The card at this place is the highest drawn if all the others drawn lie below it.
        total = sum(max(v, floor) * comb(place, drawn - 1) for place, v in enumerate(values))
        return Fraction(total, comb(len(values), drawn))

    def counter_rating(self, card, captured):
        after = table_after(card, captured, self.table)
        reply = self.expected_best(lambda other: self.best_gain(other, after))
        return self.gain(card, captured, self.table) - Fraction(4, 5) * reply

    def best_gain(self, card, table):
        return max(
            (self.gain(card, taken, table) for taken in self.captures(card, table)), default=0
        )
