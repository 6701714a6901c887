"""How stored files know a deck."""

import hashlib

from tablanette_env import Deal


def deck_key(deal: Deal) -> int:
    """Of a deal before its first move. Model files hold these, so it may never change.

    A record lists each hand in the order of play, so it goes by the cards of the first batch.
    """
    piles = deal.table, *map(deal.hand, range(deal.rules.players))
    text = ",".join(" ".join(sorted(cards)) for cards in piles)
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest(), "little")
