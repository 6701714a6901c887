"""One game in Python: cards, moves, rules, a deal and its views, and a match."""
