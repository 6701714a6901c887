"""Train an agent: python train.py quick"""

from tablanette_env.launch import train

if __name__ == "__main__":
    train()
