"""Play against an agent: python play.py"""

from tablanette_env.system.launch import play

if __name__ == "__main__":
    play()
