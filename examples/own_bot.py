"""Enters a bot of your own in a tournament: python examples/own_bot.py [DECKS]"""

import sys

import agents
import tablanette_env as te


class Tidy:
    """Takes as many cards as it can, and otherwise trails a rank that has mostly been seen."""

    def choose(self, view: te.View) -> te.Move:
        unseen = [card.rank for card in view.unseen]
        return max(view.legal_moves(), key=lambda m: (len(m.captured), -unseen.count(m.card.rank)))


if __name__ == "__main__":
    decks = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    print(agents.tournament([Tidy(), "greedy", "counter"], deals=decks, out="runs/own-bot"))
    print("Report: runs/own-bot/report.html")
