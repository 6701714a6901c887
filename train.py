"""Train an agent: python train.py quick"""

from agents.learning.command import main

if __name__ == "__main__":
    main()
