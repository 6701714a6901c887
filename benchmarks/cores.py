"""Each algorithm's training speed on two cores, as a ratio to its speed on one.

python benchmarks/cores.py [CONFIG ...]
"""

import sys
from functools import partial

import numpy as np
from driving import ROUNDS, in_rounds, ratio
from updates import Updates

CONFIGS = ("quick", "quickstart", "strong", "champion", "cards", "dmc")
SECONDS = 2.0


def main() -> None:
    print(f"{f'Steps a second, median of {ROUNDS}':28}{'one':>9}{'two':>9}   ratio (range)")
    for config in sys.argv[1:] or CONFIGS:
        cases = {str(n): partial(Updates(config, {"threads": n}), SECONDS) for n in (1, 2)}
        one, two = in_rounds(dict(cases)).values()
        print(f"{config:28}{np.median(one):9,.0f}{np.median(two):9,.0f}   {ratio(two, one)}")


if __name__ == "__main__":
    main()
