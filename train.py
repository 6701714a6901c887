"""Train an agent: python train.py quick"""

from tablanette_env.system.launch import train

if __name__ == "__main__":
    train()
