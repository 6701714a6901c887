"""The plain second copy of the rules of Xeri, Scopa and Scopone."""

from fractions import Fraction
from itertools import combinations

import referee
from referee import best, rank

SCOPA_RANKS = ["A", "2", "3", "4", "5", "6", "7", "J", "Q", "K"]
PRIMIERA = {"7": 21, "6": 18, "A": 16, "5": 15, "4": 14, "3": 13, "2": 12}


class Xeri(referee.Deal):
    pack = referee.PACK

    @staticmethod
    def needs_redeal(rules, deck):
        return rank(deck[3]) in ("J", rank(deck[2]))

    def captures(self, card, table):
        return [tuple(table)] if table and rank(card) in ("J", rank(table[-1])) else []

    def sweep_bonus(self, card, captured, table):
        if len(captured) == 1 and rank(card) == rank(captured[0]):
            return 20 if rank(card) == "J" else 10
        return 0

    def gain(self, card, captured, table):
        pile = [card, *captured] if captured else []
        points = referee.points(self.rules, pile) + self.sweep_bonus(card, captured, table)
        return points + Fraction(len(pile), 5)


def value(card):
    return SCOPA_RANKS.index(rank(card)) + 1


def primiera(pile):
    by_suit = [[PRIMIERA.get(rank(card), 10) for card in pile if card[-1] == s] for s in "CDHS"]
    return sum(map(max, by_suit)) if all(by_suit) else 0


class Scopa(referee.Deal):
    pack = [card for card in referee.PACK if rank(card) in SCOPA_RANKS]
    kind = staticmethod(str)

    @staticmethod
    def needs_redeal(rules, deck):
        return rules.batch != 10 and [rank(card) for card in deck[:4]].count("K") >= 3

    def lay_table(self):
        if self.rules.batch != 10:
            self.table, self.stock = self.stock[:4], self.stock[4:]

    def batch_sizes(self):
        return [self.rules.batch] if self.rules.batch else [3] * (12 // self.rules.players)

    def captures(self, card, table):
        lower = [other for other in table if value(other) < value(card)]
        groups = (group for size in range(2, 8) for group in combinations(lower, size))
        equals = [(other,) for other in table if value(other) == value(card)]
        return equals or [group for group in groups if sum(map(value, group)) == value(card)]

    def sweep_bonus(self, card, captured, table):
        return int(0 < len(captured) == len(table))

    def gain(self, card, captured, table):
        pile = [card, *captured] if captured else []
        shares = {"7": 5, "6": 2, "A": 1}
        twentieths = sum(2 + 4 * (c[-1] == "D") + shares.get(rank(c), 0) for c in pile)
        return Fraction(twentieths, 20) + ("7D" in pile) + self.sweep_bonus(card, captured, table)

    def pile_scores(self, piles):
        coins = [sum(card[-1] == "D" for card in pile) for pile in piles]
        sevens = ["7D" in pile for pile in piles]
        parts = best(list(map(len, piles))), best(coins), sevens, best(list(map(primiera, piles)))
        return [sum(points) for points in zip(*parts, strict=True)]


def shuffled_deal(rules, rng):
    """The referee's deal of any game."""
    family = {"xeri": Xeri, "scopa": Scopa, "scopone": Scopa}.get(rules.game)
    if family is None:
        pack = [card for card in referee.PACK if card in rules.pack]
        return referee.Deal(rules, rng.sample(pack, len(pack)))
    while family.needs_redeal(rules, deck := rng.sample(family.pack, len(family.pack))):
        pass
    return family(rules, deck)
