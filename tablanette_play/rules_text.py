"""The rules in force, in a player's words: as a title, and as "How to play"."""

from agents.io.text import counted
from tablanette_env import Rules
from tablanette_env.game.rules import beyond_name, game_title

from .families import words_for
from .formatting import pretty, sweep_name


def title(rules: Rules) -> str:
    """As in "Tablić, 2 players, to 21, must capture"."""
    return f"{game_title(rules.name)}, {rules.players} players, {house_rules(rules)}"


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
        "show_bottom": "bottom card shown",
        "pack": f"a pack of {len(rules.pack)}",
        "opening": f"{rules.opening} on the table",
        "batch": f"{counted(rules.batch_sizes[0], 'card')} each",
        "batches": "1 batch" if rules.batches == 1 else f"{rules.batches} batches",
    }
    unusual = [words[name] for name in beyond_name(rules) if name != "target"]
    return ", ".join([f"to {rules.target}", *unusual])


def how_to_play(rules: Rules) -> list[tuple[str, str]]:
    """Headings, each with its paragraph."""
    return [
        ("The deal", _dealing(rules)),
        ("Your turn", words_for(rules).turn(rules)),
        ("Points", _points(rules)),
        (f"{sweep_name(rules).capitalize()}s", _sweeps(rules)),
        (
            "The match",
            "The deal passes on in turn. When a deal ends with a total of "
            f"{rules.target} or more, the highest total wins. A tie for it means another deal.",
        ),
    ]


def _dealing(rules: Rules) -> str:
    *sizes, last = rules.batch_sizes
    batches = f"{last}" if set(sizes) <= {last} else f"{', '.join(map(str, sizes))} and {last}"
    dealt = f"cards in batches of {batches}, the next when all hands are empty"
    hands = dealt if sizes else counted(last, "card")
    text = f"{words_for(rules).opening(rules)} Each player gets {hands}."
    if "pack" in rules.house_rules:
        text = f"The pack is {pretty(rules.pack)}. {text}"
    if rules.undealt:
        end = f"after {len(sizes) + 1} batches" if sizes else "when those are played"
        left = counted(rules.undealt, "card")
        text += f" The deal ends {end}, which leaves {left} that nobody sees or scores."
    if rules.players == 4:
        text += " Partners sit opposite each other, and share one pile and one score."
    return text


def _points(rules: Rules) -> str:
    taker = "the dealer" if rules.leftovers == "dealer" else "whoever captured last"
    return f"{words_for(rules).points(rules)} What is left on the table at the end goes to {taker}."


def _sweeps(rules: Rules) -> str:
    ending = {
        "last_capture": "The last capture that is made in a deal never scores one.",
        "last_card": "The last card of a deal never scores one.",
        "counts": "It counts even with the last card of a deal.",
    }
    return f"{words_for(rules).sweeps} {ending[rules.last_tabla]}"
