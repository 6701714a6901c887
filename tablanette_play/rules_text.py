"""The rules in force, in a player's words: as a title, and as "How to play"."""

from tablanette_env import Rules
from tablanette_env.descriptions import describe
from tablanette_env.rules import batch_sizes

from .formatting import sweep_name


def title(rules: Rules) -> str:
    """As in "Tablić, 2 players, to 21, must capture"."""
    return f"{describe(rules.game).title}, {rules.players} players, {house_rules(rules)}"


def house_rules(rules: Rules) -> str:
    """The target, and whatever else is not usual in this game."""
    sweep = sweep_name(rules)
    words = {
        "last_tabla": {
            "last_capture": f"no {sweep} for the last capture",
            "last_card": f"no {sweep} for the last card",
            "counts": f"a last {sweep} counts",
        }[rules.last_tabla],
        "must_capture": "must capture",
        "two_of_clubs": "2 points for the 2♣",
        "leftovers": "leftovers to the dealer",
    }
    unusual = [words[name] for name in rules.house_rules if name != "target"]
    return ", ".join([f"to {rules.target}", *unusual])


def how_to_play(rules: Rules) -> list[tuple[str, str]]:
    """Headings, each with its paragraph."""
    return [
        ("The deal", _dealing(rules)),
        ("Your turn", _capturing(rules)),
        ("Points", _points(rules)),
        (f"{sweep_name(rules).capitalize()}s", _sweeps(rules)),
        (
            "The match",
            "The deal passes on in turn. When a deal ends with a total of "
            f"{rules.target} or more, the highest total wins. A tie for it means another deal.",
        ),
    ]


def _dealing(rules: Rules) -> str:
    *sizes, last = batch_sizes(rules)
    batches = f"{last}" if set(sizes) == {last} else f"{', '.join(map(str, sizes))} and {last}"
    text = "Four cards go on the table."
    if rules.game == "tablanette":
        text += " A jack among them is replaced, and the dealer gets it in the last batch."
    text += f" Each player gets cards in batches of {batches}, the next when all hands are empty."
    if rules.players == 4:
        text += " Partners sit opposite each other, and share one pile and one score."
    return text


def _capturing(rules: Rules) -> str:
    if rules.game == "tablanette":
        values = (
            "An ace is 1 or 11, a queen 13 and a king 14. A jack has no value: it takes the whole "
            "table, and only a jack can take it."
        )
    else:
        values = "An ace is 1 or 11, a jack 12, a queen 13 and a king 14."
    trailing = (
        "A card that can capture must. Any other trails: it stays on the table."
        if rules.must_capture
        else "You never have to capture: a card that takes nothing trails, and stays on the table."
    )
    return (
        "Play one card. It can take table cards in one or more groups that each add up to its "
        f"value. {values} {trailing}"
    )


def _points(rules: Rules) -> str:
    special = "The 10♦ scores 2 and the 2♣ scores 1"
    if rules.two_of_clubs == 2:
        special = "The 10♦ and the 2♣ score 2 each"
    side = "side" if rules.players == 4 else "player"
    cards = f"The {side} with most cards scores 3, or nobody in a tie."
    if rules.game == "tablanette":
        cards = f"A {side} with 27 cards or more scores 3."
    taker = "the dealer" if rules.leftovers == "dealer" else "whoever captured last"
    return (
        f"{special}. Every other ten, and every ace, king, queen and jack, scores 1. {cards} "
        f"What is left on the table at the end goes to {taker}."
    )


def _sweeps(rules: Rules) -> str:
    worth = "Clearing the table with one capture is a tabla, worth 1 point."
    if rules.game == "tablanette":
        worth = (
            "Clearing the table with one capture is a tablanette. It scores the values of the card "
            "played and of those taken. A jack's sweep scores nothing."
        )
    ending = {
        "last_capture": "The last capture that is made in a deal never scores one.",
        "last_card": "The last card of a deal never scores one.",
        "counts": "It counts even with the last card of a deal.",
    }
    return f"{worth} {ending[rules.last_tabla]}"
