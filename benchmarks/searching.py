"""What search=true adds to an agent, and how much of that is owed to the agent's own policy."""

import argparse
import time

import agents
import tablanette_env as te
from agents.arena.entrants import choose_rules
from agents.io.console import whole
from agents.io.text import plus_minus
from agents.search.action_values import candidate_moves


class Uninformed(agents.PolicySearch):
    """The same search and rollouts, with a uniform prior. `belief=False` does the rest."""

    def prior(self, view: te.View) -> dict[te.Move, float]:
        return dict.fromkeys(candidate_moves(view), 0.0)


class Timed:
    """Notes the CPU time of each move. Its copies share the list."""

    def __init__(self, agent: te.Agent) -> None:
        seconds: list[float] = []
        self.agent = agent
        self.seconds = lambda: seconds

    def reset(self, seed: int) -> None:
        self.agent.reset(seed)  # type: ignore[attr-defined]

    def choose(self, view: te.View) -> te.Move:
        started = time.process_time()
        move = self.agent.choose(view)
        self.seconds().append(time.process_time() - started)
        return move


def opponent_of(plain: te.Agent, against: str) -> te.Agent:
    if against == "plain":
        return agents.load(plain, endgame=True)
    if against == "uninformed":
        return agents.load(plain, search=Uninformed, belief=False)
    return agents.load(against)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", help="a model, which is trusted to run its own code")
    parser.add_argument("against", choices=("plain", "uninformed", "search"))
    parser.add_argument("--game", help="default: the model's")
    parser.add_argument("--deals", type=whole, default=100)
    parser.add_argument("--decks", choices=("test", "validation"), default="test")
    parser.add_argument("--seed", type=int, default=29)
    options = parser.parse_args()

    plain = agents.load(options.agent, trust_code=True)
    rules = choose_rules([plain], options.game, None, None)
    searcher = Timed(agents.load(plain, search=True))
    opponent = opponent_of(plain, options.against)
    agents.evaluate(searcher, opponent, rules=rules, deals=1, decks="validation")  # compiles
    searcher.seconds().clear()
    (result,) = agents.evaluate(
        searcher, opponent, rules=rules, deals=options.deals, decks=options.decks, seed=options.seed
    ).results
    times = sorted(1000 * each for each in searcher.seconds())
    print(
        f"{options.agent} in {rules}, against {options.against}: "
        f"{plus_minus(result.margin, result.margin_ci)} on {options.deals} decks. A move takes "
        f"{sum(times) / len(times):.0f} ms, and 1 in 100 over {times[len(times) * 99 // 100]:.0f}."
    )


if __name__ == "__main__":
    main()
