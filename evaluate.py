"""Measure an agent against others: python evaluate.py counter greedy"""

from tablanette_env.system.launch import evaluate

if __name__ == "__main__":
    evaluate()
