"""The built-in players' margins at every table, on mirrored test decks, as Markdown tables.

python benchmarks/strength.py players     # each over `counter`
python benchmarks/strength.py champion    # its network over `counter`, and itself over `search`
"""

import argparse

import agents

SEED = 29
GAMES = {"tablic": 2, "tablanette": 2, "xeri": 2, "scopa": 2, "scopone": 4}
TABLES = [
    *((game, players) for game in ("tablic", "tablanette") for players in (2, 3, 4)),
    *[("xeri", 2), ("xeri", 4), ("scopa", 2), ("scopa", 3), ("scopa", 4), ("scopone", 4)],
]
DECKS = {
    "search": 300,
    "ismcts": 300,
    "champion-net": 2000,
    "counter,endgame=true": 1000,
    **dict.fromkeys(("greedy", "no-sweep", "builder", "most-cards", "random"), 2000),
}
SLOW = 3  # a search in Scopone gets this many times fewer decks


def margin(agent: str, opponent: str, game: str, players: int, decks: int) -> str:
    found = agents.evaluate(agent, opponent, game=game, players=players, deals=decks, seed=SEED)
    result = found.results[0]
    low, high = result.margin_ci or (-float("inf"), float("inf"))
    return f"{result.margin:+.2f} ± {max(high - result.margin, result.margin - low):.2f}"


def show_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def show_players() -> None:
    show_row("Player", "Decks", *GAMES)
    for name, decks in DECKS.items():
        cells = []
        for game, players in GAMES.items():
            fewer = SLOW if game == "scopone" and decks < 1000 else 1
            is_playable = players == 2 or "endgame" not in name
            cells.append(
                margin(name, "counter", game, players, decks // fewer) if is_playable else ""
            )
        show_row(name, decks, *cells)


def show_champion(games: list[str], decks: int) -> None:
    show_row("Game", "Players", "champion-net over counter", "champion over search")
    for game, players in TABLES:
        if game in games:
            network = margin("champion-net", "counter", game, players, DECKS["champion-net"])
            show_row(game, players, network, margin("champion", "search", game, players, decks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=("players", "champion"))
    parser.add_argument("--game", action="append", choices=GAMES, help="of the champion's table")
    parser.add_argument("--deals", type=int, default=300, help="decks of champion against search")
    options = parser.parse_args()
    if options.table == "players":
        show_players()
    else:
        show_champion(options.game or list(GAMES), options.deals)


if __name__ == "__main__":
    main()
