import io

import pytest
from marks import partly_slow
from playing import TABLIC

import agents
import tablanette_env as te
from tablanette_play import terminal
from tablanette_play.catalog import AgentCatalog
from tablanette_play.command import main
from tablanette_play.live_match import LiveMatch
from tablanette_play.parsing import read_move

VIEW = te.Deal.from_position(
    TABLIC, ["KS 10D 10H 5C JS", "4C 4D 4H 4S 6C"], "AH 3D 3S 2C 2H 8S"
).view(0)


@pytest.mark.parametrize(
    ("text", "card", "captured"),
    [
        ("K takes A 3", "KS", "AH 3D"),
        ("  king x ace, three\r", "KS", "AH 3D"),
        ("k♠ 3s + A", "KS", "AH 3S"),
        ("10 ♦ takes 8 and 2c", "10D", "8S 2C"),
        ("J takes 2 2 8", "JS", "2C 2H 8S"),
        ("5 takes 3 2h", "5C", "3D 2H"),
        ("take (A & 3) with the king of spades.", "KS", "AH 3D"),
        ("kralj takes kec, trojka.", "KS", "AH 3D"),
        ("trail 5", "5C", ""),
        ("th trails", "10H", ""),
        ("J takes all", "JS", "AH 3D 3S 2C 2H 8S"),
    ],
)
def test_a_move_is_read_as_people_type_it(text, card, captured):
    assert read_move(text, VIEW) == te.Move(card, captured)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("10 trails", "more than one 10 in your hand: 10♦ 10♥. The suit matters"),
        ("5 takes 3 2", "more than one 2 on the table"),
        ("K", 'The K can capture. Type "K takes'),
        ("Q trails", "no Q in your hand"),
        ("K takes A A", "no other A on the table"),
        ("K takes AH AH", "only once on the table"),
        ("K takes 3H", "3♥ is not on the table"),
        ("K takes", "Name the table cards"),
        ("K trails 3", "Type a move such as"),
        ("takes", "Type a move such as"),
        ("K grabs 3", "is not a card"),
    ],
)
def test_an_unclear_move_is_explained(text, message):
    with pytest.raises(te.TablanetteError, match=message):
        read_move(text, VIEW)


@pytest.mark.parametrize("players", partly_slow([2, 3, 4], quick=[1]))
def test_a_whole_match_is_played_scored_and_saved(players, tmp_path, monkeypatch, capsys):
    rules = te.Rules.preset("tablanette", players, target=170)
    match = LiveMatch.start(rules, ["greedy"] * (players - 1), AgentCatalog([]), 3, tmp_path)
    bot = agents.load("counter", seed=0)
    first = iter(["nonsense", "undo", "hint", "unseen", "rules", "move", "undo"])
    last = iter(["review"] * (players == 3))

    def type_in(_):
        if match.deal.is_over:
            return next(last, "")
        text = next(first, "move")
        return str(bot.choose(match.deal.view(0))) if text == "move" else text

    monkeypatch.setattr("builtins.input", type_in)
    terminal.play_in_terminal(match)
    printed = capsys.readouterr().out
    for expected in (
        "is not a card",
        "no move to take back",
        "Sweep risk",
        "seed was 3.",
        f"\n{match.side_names[match.match.winner]} won the match.",
        "Judge: champion.",
        "Left on",
        "a total of 170 or more",
        "The match is saved in",
    ):
        assert expected in printed
    assert ("You lost" in printed) == (players == 3)
    records = list(agents.read_records(match.file.records))
    assert len(records) == len(match.match.deals) > 1
    yours = [record.scores[record.seats.index("You") % rules.sides] for record in records]
    assert sum(yours) == match.match.totals[0]


def test_the_command_ends_quietly_when_its_input_does(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("help\n"))
    main(["--terminal", "greedy", "--no-records", "--rule", "target=51"])
    assert "Tablić, 2 players, to 51." in capsys.readouterr().out
