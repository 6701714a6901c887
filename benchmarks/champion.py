"""Two parts of the champion that a margin does not show: its belief, and its match play."""

import argparse

import numpy as np

import agents
import tablanette_env as te
from agents.arena.mirror import first_seed
from agents.io.console import whole
from agents.players.shipped import CHAMPIONS, NEWEST, shipped_model
from agents.search.belief_loss import log_losses
from agents.search.budgets import DEFAULT_WORK
from agents.stats.intervals import mean_interval
from tablanette_env.jit.arrays import Array

CLOSE_TOTALS = {"tablic": 87, "tablanette": 210}  # about one deal from the target


def summary(values: Array, form: str) -> str:
    _, high = mean_interval(values) or (0, np.inf)
    return f"{values.mean():{form}} ± {high - values.mean():{form.lstrip('+')}}"


def show_belief(game: str, decks: int, work: int, name: str) -> None:
    model = shipped_model(game, 2, name)
    for opponent in (f"{name},work={work}", "counter", "search"):
        losses = log_losses(model, agents.load(f"{name}-net"), agents.load(opponent), decks)
        network, sampler = (summary(losses[:, 0] - losses[:, each], ".2f") for each in (1, 2))
        print(
            f"{game}, against {opponent}: a uniform draw loses {losses[:, 0].mean():.2f} nats. "
            f"The belief network does better by {network}, and the sampler by {sampler}"
        )


def close_match(game: str, deck: int, players: list[te.Agent]) -> float:
    """1 if seat 0 wins. Seeds go by the turn, so players that choose alike tie exactly."""
    match = te.Match(te.Rules.preset(game), first_seed(0, "test", whole_match=True) + deck)
    match.deal.state["totals"][0, :2] = CLOSE_TOTALS[game]
    while not match.is_over:
        deal = match.deal
        seat = deal.to_move or 0
        players[seat].reset(1000 * len(match.deals) + len(deal.moves))  # type: ignore[attr-defined]
        match.play(players[seat].choose(deal.view(seat)))
    return float(match.winner == 0)


def show_match_play(game: str, decks: int, work: int, name: str) -> None:
    pair = [agents.load(name, work=work, match=match) for match in (True, False)]
    won = [close_match(game, n, pair) + 1 - close_match(game, n, pair[::-1]) for n in range(decks)]
    share = summary(np.array(won) / 2, ".1%")
    print(f"{game}, from {CLOSE_TOTALS[game]} all: match play wins {share}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("belief", "match"))
    parser.add_argument("--game", choices=tuple(CLOSE_TOTALS), default="tablic")
    parser.add_argument("--deals", type=whole, default=100, help="test decks")
    parser.add_argument("--work", type=whole, default=DEFAULT_WORK, help="the champion's budget")
    parser.add_argument("--champion", choices=CHAMPIONS, default=NEWEST)
    options = parser.parse_args()
    show = show_belief if options.part == "belief" else show_match_play
    show(options.game, options.deals, options.work, options.champion)


if __name__ == "__main__":
    main()
