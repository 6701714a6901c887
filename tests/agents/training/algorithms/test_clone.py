import numpy as np
import pytest
from running import ONE_UPDATE, outcome, rows_of, train_tiny

import agents
import tablanette_env as te
from agents.arena.mirror import first_seed
from agents.arena.records import line_of
from agents.io.tensor_file import under_prefix
from agents.training.runs.run_folder import RunFolder
from tablanette_env.game.cards import card_numbers

SMALL = {"network.kind": "scorer", "network.width": 16, "network.action_width": 16, "threads": 1}
SMALL |= {"validation.deals": 2, "clone.batch_size": 128, "clone.steps_per_update": 2048}
SHAPE = {key: SMALL[key] for key in ("network.width", "network.action_width")}
SHAPE |= {"env.previews": False, "env.lookahead": True}

pytestmark = pytest.mark.usefixtures("no_pictures")


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """Five deals, in the first three of which Ann has seat 1."""
    lines = []
    for seed in range(5):
        deal = te.Deal(te.Rules.preset(), seed=seed)
        while deal.to_move is not None:
            deal.play(deal.random_move(seed))
        lines.append(line_of(deal, ["Bob", "Ann" if seed < 3 else "Cy"]))
    (path := tmp_path_factory.mktemp("records") / "records.jsonl").write_text("".join(lines))
    return path


@pytest.mark.slow
def test_a_clone_learns_its_teachers_moves_and_returns(tmp_path):
    settings = {"teacher": "greedy", "clone.deals": 64, "clone.endings": 0, "total_steps": 30_000}
    settings |= {"clone.learning_rate": 0.01, "validation.opponent": "greedy"}
    run = agents.train("clone", SMALL | settings | {"validation.deals": 200}, out=tmp_path)
    first, *_, last = rows_of(tmp_path)[1:]
    assert run.margin > -1
    assert float(last["value_loss"]) < 0.8 * float(first["value_loss"])


def test_a_solvers_labels_are_soft_and_survive_a_resume(tmp_path):
    settings = SMALL | {"teacher": "greedy,endgame=true", "clone.deals": 2, "clone.endings": 1}
    settings |= {"total_steps": 300}
    for name, temperature in (("soft", 0.2), ("hard", 0)):
        agents.train("clone", settings | {"clone.temperature": temperature}, out=tmp_path / name)
    settings |= {"clone.temperature": 0.2}
    agents.train(resume=agents.train("clone", settings, out=tmp_path / "parts", minutes=ONE_UPDATE))
    assert outcome(tmp_path / "parts") == outcome(tmp_path / "soft") != outcome(tmp_path / "hard")


def test_a_run_from_records_learns_one_players_moves_and_resumes(records, tmp_path):
    settings = SMALL | {"records": records, "clone.player": "Ann", "total_steps": 200}
    settings |= {"clone.deals_per_update": 2}
    agents.train("clone", settings, out=tmp_path / "whole")
    agents.train(resume=agents.train("clone", settings, out=tmp_path / "parts", minutes=ONE_UPDATE))
    assert outcome(tmp_path / "parts") == outcome(tmp_path / "whole")
    played = under_prefix("played", RunFolder(tmp_path / "parts").read_checkpoint()[1])
    is_first_action = played["kept"] & (played["actions"] < 2 * len(te.KINDS))
    assert is_first_action.sum(axis=1).tolist() == [24] * 3
    assert not np.any(played["kept"][:, 0])


def test_mistakes_are_explained_before_anything_is_written(records, tiny_run, tmp_path):
    for settings, message in [
        ({"teacher": tiny_run, "game": "tablanette"}, "trained for Tablić.*cannot play Tablanette"),
        ({"teacher": "serch"}, 'Did you mean "search"'),
        ({"teacher": "self"}, "teacher must name an agent"),
        ({"teacher": records}, "records="),
        ({"clone.deals": 10**9}, "GB of memory.*Lower clone.deals"),
        ({"env.opponent": {"greedy": 1, "counter": 1}}, "one env.opponent"),
        ({"env.episode": "match"}, "does not read env.episode"),
        ({"clone.player": "Ann"}, "Set records"),
        ({"records": records, "teacher": "greedy"}, "both set"),
        ({"records": records, "players": 3}, "has a deal of Tablić, 2 players"),
        ({"records": records, "clone.player": "Di"}, "no deal of Di"),
        ({"records": tmp_path}, "no records at"),
    ]:
        with pytest.raises(te.TablanetteError, match=message):
            agents.train("clone", settings, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def played_records(path, decks, seed=0, deals=4):
    """Two pairings, one after the other, as a tournament writes them."""
    first, lines = first_seed(seed, decks, False), []
    for number in range(2 * deals):
        deal = te.Deal(te.Rules.preset(), seed=first + number % deals)
        while deal.to_move is not None:
            deal.play(deal.random_move(number))
        lines.append(line_of(deal, ["Ann" if number < deals else "Bob"] * 2))
    path.write_text("".join(lines), encoding="utf-8")
    return path


@pytest.mark.slow
def test_a_clone_and_its_heirs_are_never_measured_on_the_decks_that_it_learned(tmp_path):
    settings = SMALL | {"records": played_records(tmp_path / "a.jsonl", "test"), "total_steps": 1}
    clone = agents.train("clone", settings, out=tmp_path / "clone", progress=False)
    heir = train_tiny(tmp_path / "heir", {"init": clone} | SHAPE, minutes=ONE_UPDATE)
    agents.train(resume=heir, minutes=ONE_UPDATE, progress=False)
    learner = agents.PolicyIteration(
        clone.folder, agents.make_vec_env("Tablic-v0", 2, lookahead=True)
    )
    learner.save(tmp_path / "learner")
    assert learner.as_agent().header.network.temperature == learner.settings.final_temperature
    for measure in (
        lambda: agents.evaluate(agents.PolicyIteration.load(tmp_path / "learner")),
        lambda: agents.evaluate(clone),
        lambda: agents.evaluate(heir.folder / "best"),
        lambda: agents.evaluate("greedy", {f"{clone.folder},endgame=true": 1, "random": 1}),
        lambda: agents.tournament([clone, "greedy"], out=tmp_path / "arena"),
        lambda: agents.compare(clone, "greedy"),
        lambda: agents.review(clone),
        lambda: agents.exploit(clone),
    ):
        with pytest.raises(te.TablanetteError, match="learned from the test decks of seed 0"):
            measure()
    for others in ({"seed": 1}, {"decks": "validation"}):
        assert agents.evaluate(clone, "greedy", deals=8, **others).results[0].deals == 8


def test_records_of_training_decks_leave_the_others_fair(tmp_path):
    settings = SMALL | {"total_steps": 1}
    settings["records"] = played_records(tmp_path / "a.jsonl", "validation")
    with pytest.raises(te.TablanetteError, match="this run's validation decks"):
        agents.train("clone", settings, out=tmp_path / "run")
    settings["records"] = played_records(tmp_path / "a.jsonl", "training")
    run = agents.train("clone", settings, out=tmp_path / "run", progress=False)
    assert agents.evaluate(run, "greedy", deals=8).decks == "test"
    with pytest.raises(te.TablanetteError, match="learned from the training decks"):
        agents.evaluate(run, decks="training")


def test_a_data_set_is_drawn_from_all_the_pairings(tmp_path):
    file = played_records(tmp_path / "a.jsonl", "training", deals=12)
    settings = SMALL | {"records": file, "clone.deals": 12, "total_steps": 1}
    agents.train("clone", settings, out=tmp_path / "run", progress=False)
    held = RunFolder(tmp_path / "run").read_checkpoint()[1]["played/decks"]
    players = {card_numbers(r.deck).tobytes(): r.seats[0] for r in agents.read_records(file)}
    assert len({deck.tobytes() for deck in held}) == 12
    assert {players[deck.tobytes()] for deck in held} == {"Ann", "Bob"}


@pytest.mark.slow
def test_a_run_goes_on_only_with_its_own_records_wherever_they_are(tmp_path):
    file = played_records(tmp_path / "a.jsonl", "training")
    settings = SMALL | {"records": file, "clone.deals_per_update": 2, "total_steps": 800}
    agents.train("clone", settings, out=tmp_path / "whole", progress=False)
    run = agents.train("clone", settings, out=tmp_path / "run", minutes=ONE_UPDATE, progress=False)
    moved = file.rename(tmp_path / "moved.jsonl")
    played_records(file, "training", seed=1)
    with pytest.raises(te.TablanetteError, match=r"the data in \S+a\.jsonl has changed"):
        agents.train(resume=run, allow_changed_code=True)
    agents.train(None, {"records": moved}, resume=run, progress=False)
    assert outcome(run.folder) == outcome(tmp_path / "whole")
