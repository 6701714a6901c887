import numpy as np
import pytest
from running import ONE_UPDATE, outcome, rows_of

import agents
import tablanette_env as te
from agents.arena.records import line_of
from agents.io.tensor_file import under_prefix
from agents.training.run_folder import RunFolder

SMALL = {"network.kind": "scorer", "network.width": 16, "network.action_width": 16, "threads": 1}
SMALL |= {"validation.deals": 2, "clone.batch_size": 128, "clone.steps_per_update": 2048}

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
