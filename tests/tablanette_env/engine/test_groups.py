import random

from tablanette_env.engine.cardsets import ACE, KINDS, PACK, one
from tablanette_env.engine.tablic.groups import reachable_sums
from tablanette_env.engine.tablic.values import HIGHEST_VALUE, VALUES


def test_the_sums_of_a_table_are_exact_also_with_one_card_more_than_the_pack_has():
    rng = random.Random(0)
    for _ in range(2000):
        kinds = [int(card) // 4 for card in rng.sample(list(PACK), rng.choice([0, 2, 4, 8, 52]))]
        kinds.append(rng.randrange(KINDS))
        sums = {0}
        for kind in kinds:
            readings = (1, 11) if kind == ACE else (int(VALUES[kind]),)
            sums |= {total + value for total in sums for value in readings}
        expected = sum(1 << total for total in sums if total <= HIGHEST_VALUE)
        assert reachable_sums(sum(map(one, kinds))) == expected
