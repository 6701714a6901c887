"""Play against an agent, or ask for advice. See `python play.py --help`."""

from tablanette_play.command import main

if __name__ == "__main__":
    main()
