"""Measure an agent against others: python evaluate.py counter greedy"""

from agents.arena.command import main

if __name__ == "__main__":
    main()
