"""Ways to reach positions, and small agents, for the tests."""

import random
from itertools import product

import numpy as np
import referee

import tablanette_env as te
from tablanette_env.game.rules import beyond_name
from tablanette_env.jit.seeds import derive_seed

TABLIC = te.Rules.preset("tablic")
TABLANETTE = te.Rules.preset("tablanette")
TABLES = [te.Rules.preset(g, n) for g in ("tablic", "tablanette") for n in (2, 3, 4)]
RELATIVES = [
    *(te.Rules.preset("xeri", n) for n in (2, 4)),
    *(te.Rules.preset("scopa", n) for n in (2, 3, 4)),
    *(te.Rules.preset("scopone", batch=n) for n in (9, 10)),
]
WITH_BOTTOM = [
    te.Rules.preset("tablic", 2, show_bottom=True),
    te.Rules.preset("tablanette", 3, show_bottom=True),
]
EVERY_TABLE = [*TABLES, *WITH_BOTTOM, *RELATIVES]
NAMED_SHORT_GAMES = [te.Rules.preset(f"tablic-{size}") for size in ("tiny", "small", "medium")]
SHORT_GAMES = [
    *NAMED_SHORT_GAMES,
    te.Rules.preset("tablic-small", opening=2, batch=2, batches=2),  # every card is dealt
    te.Rules.preset("tablic", batches=2),
    te.Rules.preset("tablic", opening=0, batch=1),  # the longest deal, in the most batches
    te.Rules.preset("tablic", pack=te.PACK[4:43], opening=0, batch=4),  # its last batch is 3
]
ALL_RULES = [
    te.Rules.preset(r.game, r.players, last_tabla=a, must_capture=b, two_of_clubs=c, leftovers=d)
    for r in TABLES
    for a, b, c, d in product(
        ("last_capture", "last_card", "counts"), (False, True), (1, 2), ("last_capturer", "dealer")
    )
]


def label(rules):
    own = [len(rules.pack) if n == "pack" else value for n, value in beyond_name(rules).items()]
    return "-".join(map(str, [rules.name, rules.players, *own]))


def random_short_game(seed):
    """With any pack, sizes and other house rules."""
    rng = random.Random(seed)
    pack = rng.sample(referee.PACK, rng.choice([rng.randint(2, 14), rng.randint(15, 52)]))
    opening = rng.randint(0, min(6, len(pack) - 2))
    batch = rng.randint(1, min(6, (len(pack) - opening) // 2))
    batches = rng.choice([None, rng.randint(1, (len(pack) - opening) // (2 * batch))])
    sizes = {"pack": pack, "opening": opening, "batch": batch, "batches": batches}
    return te.Rules.preset(
        last_tabla=rng.choice(["last_capture", "last_card", "counts"]),
        must_capture=rng.random() < 0.3,
        two_of_clubs=rng.randint(1, 2),
        leftovers=rng.choice(["last_capturer", "dealer"]),
        show_bottom=not te.Rules.preset(**sizes).undealt and rng.random() < 0.5,
        **sizes,
    )


def deck_with(*front):
    """A deck that starts with these cards."""
    cards = " ".join(front).split()
    return cards + [card for card in referee.PACK if card not in cards]


def shuffled(rng, jacks_first=0):
    deck = rng.sample(referee.PACK, 52)
    jacks = [card for card in deck if card[0] == "J"][:jacks_first]
    return jacks + [card for card in deck if card not in jacks]


def eager_move(rng, moves, table):
    """A random (card, captured) that keeps the table small enough for the referee."""
    if len(table) > 7 or rng.random() < 0.6:
        most = max(len(captured) for _, captured in moves)
        moves = [move for move in moves if len(move[1]) == most]
    return rng.choice(moves)


def side_by_side(rules, seed):
    """Yield (deal, the referee's deal) before each move of one random deal, and at its end."""
    rng = random.Random(seed)
    deck = shuffled(rng, jacks_first=rng.choice([0, 0, 1, 2, 4]))
    deal, plain = te.Deal(rules, deck=deck), referee.Deal(rules, deck)
    while not plain.is_over:
        yield deal, plain
        card, captured = eager_move(rng, plain.legal_moves(), plain.table)
        deal.play(te.Move(card, captured))
        plain.play(card, captured)
    yield deal, plain


def effect(move):
    return referee.effect(move.card, move.captured)


def reachable(turn):
    """The moves that walking the masks reaches from here. It fails at a dead end."""
    return set(_walk(turn, {}))


def _walk(turn, known):
    key = b"".join(values.tobytes() for values in turn.observation.values())
    if key not in known:
        assert turn.mask.any()
        known[key] = set()
        for action in np.flatnonzero(turn.mask):
            following = turn.copy()
            move = following.step(action)
            if move is None:
                ahead = _walk(following, known)
                assert len(ahead) > 1, "a question with only one distinct answer"
                assert following.mask.sum() > 1, "a question with only one legal action"
            known[key] |= ahead if move is None else {move}
    return known[key]


def trailed(rules, moves, seed=0):
    """A deal after everybody has only trailed."""
    deal = te.Deal(rules, seed)
    for _ in range(moves):
        deal.play(te.Move(deal.hand(deal.to_move)[0]))
    return deal


def random_actions(rng, masks):
    return ((rng.random(masks.shape) + 1) * masks).argmax(axis=-1)


def positions(rules, size=8):
    """Yield the games before each step of random deals, and at their end."""
    games, rng = te.Games(rules, size, seed=0), np.random.default_rng(0)
    while (playing := ~games.deal_over).any():
        yield games
        games.step(random_actions(rng, games.observe(where=playing)[1]), playing)
    yield games


def assert_same(left, right):
    """Equal in structure, type and value."""
    if isinstance(left, dict):
        assert left.keys() == right.keys()
        for key in left:
            assert_same(left[key], right[key])
    elif isinstance(left, list | tuple) or getattr(left, "dtype", None) == np.dtype(object):
        for pair in zip(left, right, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(left, right, strict=True)


class Trailer:
    def choose(self, view):
        return te.Move(view.hand[0])


class Spy:
    """Plays as a built-in agent does, through `choose`, and keeps what it was given."""

    def __init__(self, name="greedy"):
        import agents

        self.inner, self.views, self.seeds = agents.load(name), [], []

    def reset(self, seed):
        self.seeds.append(seed)
        self.inner.reset(seed)

    def choose(self, view):
        self.views.append(view)
        return self.inner.choose(view)


def most_points(observations, masks):
    return observations["previews"][:, :, 16]


most_points.version = 1


class Nth:
    """Takes the most cards, but never with the card at `place` while it has another. It has no
    luck, so a test can play its deals again by hand.
    """

    version = 1

    def __init__(self, place=0):
        self.place = place

    def choose(self, view):
        kept = view.hand[self.place % len(view.hand)]
        return max(view.legal_moves(), key=lambda move: (move.card != kept, len(move.captured)))


def played_by_hand(rules, line_up, deck, side, seed=0):
    """A test deck to its end. `line_up` is in the order of play, from the seat `side` on."""
    deal = te.Deal(rules, derive_seed(seed, "test") + deck)
    while not deal.is_over:
        deal.play(line_up[(deal.to_move - side) % rules.players].choose(deal.view(deal.to_move)))
    return deal


def margin_of(by_side, side):
    return by_side[side] - np.mean(np.delete(by_side, side))


def t_interval(values):
    """A 95% interval of the mean, by SciPy."""
    from scipy import stats

    return tuple(stats.ttest_1samp(values, 0).confidence_interval())
