"""Files of every format version must open in every later release. Never rewrite the samples."""

import copy
import csv
import dataclasses
import json
import shutil

import numpy as np
import pytest
from own_networks import Plain
from playing import assert_same, most_points, t_interval
from running import SAMPLES, contents
from safetensors.numpy import load_file

import agents
import tablanette_env as te
from agents.arena.outcomes import deck_margins, tallies_of
from agents.io.fingerprint import of_code
from agents.io.tensor_file import under_prefix, write_tensors
from agents.nn.devices import own_globals
from agents.nn.model_file import read_model
from agents.studies.psro_design import make_psro_plan
from agents.studies.psro_folder import require_current, require_free
from agents.training.algorithms import find_algorithm
from agents.training.resolve import resolve_config
from agents.training.runs.run_folder import RunFolder
from tablanette_env.game.cards import to_set

pytestmark = pytest.mark.usefixtures("no_pictures")

STORED = SAMPLES / "format-1"


@pytest.mark.parametrize(
    "name",
    [
        "run",
        "run/best",
        "mlp.safetensors",
        "champion.safetensors",
        "champion-with-mimic.safetensors",
    ],
)
def test_a_stored_model_plays_as_it_did(name):
    stored = agents.Evaluation.load(STORED / f"{name.split('.')[0].replace('/', '-')}.json")
    before = stored.results[0]
    again = agents.evaluate(STORED / name, "greedy", deals=before.deals, seed=stored.seed)
    assert again.rules == stored.rules
    now, then = ([each | {"version": 0} for each in x.agents.values()] for x in (again, stored))
    assert now == then
    assert again.results[0].margin == pytest.approx(before.margin)


def plain_interval(result, pairing):
    """Student's t over the pairing's decks, which is what the samples hold."""
    tallies = tallies_of(result.outcomes, result.rules, (pairing.agent, pairing.opponent))
    return t_interval(deck_margins(tallies))


def test_a_stored_model_of_format_2_plays_as_it_did():
    """It reads the previews, the history, and the lookahead under a learned belief."""
    path = SAMPLES / "format-2" / "scorer.safetensors"
    before = agents.Evaluation.load(path.with_suffix(".json")).results[0]
    again = agents.evaluate(path, "greedy", deals=before.deals)
    assert again.results[0].margin == pytest.approx(before.margin)
    assert plain_interval(again, again.results[0]) == pytest.approx(before.margin_ci)


def test_a_stored_run_resumes(tmp_path):
    folder = shutil.copytree(STORED / "run", tmp_path / "run")
    before = (folder / "progress.csv").read_text(encoding="utf-8").splitlines()
    run = agents.train(resume=folder, progress=False)
    after = (folder / "progress.csv").read_text(encoding="utf-8").splitlines()
    assert run.finished
    assert all(new.startswith(old) for old, new in zip(before, after, strict=False))
    assert [int(row["steps"]) for row in csv.DictReader(after)] == list(range(0, 513, 128))


def test_a_stored_run_of_a_champion_resumes(tmp_path):
    folder = shutil.copytree(STORED / "champion-run", tmp_path / "run")
    before = load_file(folder / "checkpoint.safetensors")
    with pytest.warns(UserWarning, match="policy_iteration.*no longer apply: practice.mimic_share"):
        run = agents.train(resume=folder, progress=False)
    assert run.finished
    assert "method: policy_iteration" in (folder / "config.yaml").read_text(encoding="utf-8")
    after = load_file(folder / "model.safetensors")
    for layer in ("state", "clue", "value"):
        assert 0 < abs(after[layer] - before[f"network/{layer}"]).mean() < 0.03
    kept = load_file(folder / "earlier" / "method-champion" / "checkpoint.safetensors")
    assert (kept["mimic/network/rating"] == before["mimic/network/rating"]).all()
    assert agents.train(resume=folder, progress=False) == run


def test_stored_results_open_whole():
    stored = json.loads((STORED / "run.json").read_bytes())
    assert json.loads(json.dumps(agents.Evaluation.load(STORED / "run.json").to_dict())) == stored


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:100], "not valid JSON"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade"),
        (lambda text: text.replace('"margin":', '"merging":'), r"damaged at results\.0\.margin"),
        (lambda text: "[]", "not a Tablanette evaluation"),
    ],
)
def test_damaged_results_are_refused(tmp_path, change, message):
    text = change((STORED / "run.json").read_text(encoding="utf-8"))
    (tmp_path / "a.json").write_text(text, encoding="utf-8")
    with pytest.raises(te.TablanetteError, match=message):
        agents.Evaluation.load(tmp_path / "a.json")


def test_a_stored_arena_opens_and_its_blocks_are_reused(tmp_path):
    folder = shutil.copytree(STORED / "arena", tmp_path / "arena")
    before = agents.Tournament.load(folder)
    options = {"rules": before.rules, "deals": before.deals, "matches": before.matches}
    again = agents.tournament(list(before.agents), out=folder, records=True, **options)
    assert again.blocks_played == 0
    for new, old in zip(again.results, before.results, strict=True):
        assert plain_interval(again, new) == pytest.approx(old.margin_ci)
        intervals = {"margin_ci": old.margin_ci, "matches_won_ci": old.matches_won_ci}
        assert dataclasses.replace(new, **intervals) == old
    records = [list(agents.read_records(f / "records.jsonl")) for f in (folder, STORED / "arena")]
    assert records[0] == records[1]
    assert agents.Comparison.load(STORED / "comparison.json").verdict == "better"


def test_a_stored_study_opens_and_its_self_play_run_goes_on_with_its_pool(tmp_path):
    folder = shutil.copytree(STORED / "study", tmp_path / "study")
    before = agents.Study.load(folder)
    assert json.loads(json.dumps(before.to_dict())) == json.loads(
        (folder / "results.json").read_bytes()
    )
    files = sorted(folder.glob("*/**/*.*"))
    again = agents.study(folder / "study.yaml", out=folder, progress=False)
    assert (again.runs, again.results) == (before.runs, before.results)
    assert sorted(folder.glob("*/**/*.*")) == files

    run = folder / before.runs[0].folder
    stored = json.loads((run / "ratings.json").read_bytes())["results"]
    agents.train(None, {"total_steps": 384}, resume=run, progress=False)
    now = json.loads((run / "ratings.json").read_bytes())["results"]
    margins = [[r["margin"] for r in each if "384" not in r.values()] for each in (stored, now)]
    assert margins[0] == margins[1]
    assert len(now) > len(stored)


@pytest.mark.slow
def test_in_a_stored_study_and_its_run_the_champion_is_the_one_that_they_were_made_with(tmp_path):
    folder = shutil.copytree(STORED / "champion-study", tmp_path / "study")
    before = agents.Study.load(folder)
    results = [dataclasses.replace(each, opponent="champion-1-net") for each in before.results]
    games = sorted(folder.glob("games/*"))
    for _ in range(2):
        again = agents.study(folder / "study.yaml", out=folder, progress=False)
        assert (again.runs, again.results) == (before.runs, results)
        assert sorted(folder.glob("games/*")) == games
    games[0].unlink()
    assert agents.study(folder / "study.yaml", out=folder, progress=False).results == results

    longer = agents.study(folder / "study.yaml", {"total_steps": 256}, out=folder, progress=False)
    assert longer.earlier_budgets == [128]
    run = agents.train(None, {"total_steps": 256}, resume=folder / before.runs[0].folder)
    hashes = RunFolder(run.folder).read_checkpoint()[0].fingerprint
    assert hashes == {"the model champion-1-net": agents.load("champion-1-net").weights_sha256}


def test_a_stored_best_response_opens_whole():
    stored = json.loads((STORED / "exploit.json").read_bytes())
    assert json.loads(json.dumps(agents.Exploit.load(STORED / "exploit.json").to_dict())) == stored


RUNS = ["run", "study/runs/base-49d295e4e8/seed-0"]


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_resumes_with_its_weights_and_its_optimisers_state(name):
    folder = RunFolder(STORED / name)
    header, stored = folder.read_checkpoint()
    resolved = resolve_config(folder.config, None, False, is_new=False, is_stored=True)
    with own_globals(1):
        algorithm = find_algorithm(resolved.config.method)(resolved, folder)
        algorithm.restore(header, copy.deepcopy(stored))
        before = copy.deepcopy(algorithm.state())
        learned = {k: v for k, v in stored.items() if not k.startswith(("best/", "episode_starts"))}
        before.pop("learning_rate/0", None)  # which these checkpoints did not hold yet
        for name in "show_bottom", "shown", "shown_due":  # likewise, and so they must be 0
            assert not before.pop(f"episodes/game.{name}", np.zeros(1)).any()
        newer = {"opening_size": 4, "deal_length": 48, "undealt": 0, "pack": to_set(te.PACK)}
        for name, value in newer.items():
            assert (before.pop(f"episodes/game.{name}") == value).all()
        for name, old_places in (
            ("stock", slice(4, 52)),
            ("played", slice(48)),
            ("captured", slice(48)),
        ):
            before[f"episodes/game.{name}"] = before[f"episodes/game.{name}"][:, old_places]
        assert learned.pop("steps") == algorithm.counts["steps"]
        assert_same(before, learned)
        weights = algorithm.weights()
        own = under_prefix("network", stored)
        assert_same({name: weights[name] for name in own}, own)
        algorithm.config = resolved.config.model_copy(update={"total_moves": 4 * header.steps})
        algorithm.update()
        after = algorithm.state()
    # A fresh optimiser would count from 0 again.
    counts = [key for key in stored if key.endswith(("/step", "soap/steps"))]
    assert any(after[key] > stored[key] > 0 for key in counts)
    assert all(after[key] >= stored[key] for key in counts if key in after)


def test_the_small_blocks_that_champion_net_was_stored_in_are_reused(tmp_path):
    shutil.copytree(STORED / "champion-net-blocks", tmp_path / "blocks")
    result = agents.tournament(["champion-1-net", "counter"], out=tmp_path, deals=27, matches=0)
    assert (result.blocks_reused, result.blocks_played) == (2, 0)
    fresh = agents.evaluate("champion-1-net", "counter", deals=27).results[0]
    assert abs(result.results[0].margin) == pytest.approx(fresh.margin)


@pytest.mark.slow
def test_stored_blocks_with_no_hash_of_a_users_code_are_kept_and_played_again(tmp_path):
    before = contents(shutil.copytree(STORED / "policy-arena", tmp_path / "arena"))
    entrants = [agents.from_policy(most_points), "greedy"]
    again = agents.tournament(entrants, out=tmp_path / "arena", deals=2, matches=0)
    assert (again.blocks_played, again.blocks_reused) == (1, 0)
    assert before.items() < contents(tmp_path / "arena").items()


@pytest.mark.parametrize(
    ("name", "kind", "rows"),
    [
        ("evaluation-with-outcomes.json", agents.Evaluation, 2 * 4 * 3),
        ("tournament-with-outcomes.json", agents.Tournament, 6 * 6 * 2),
        ("cross-play.json", agents.CrossPlay, 4 * 4 * 2),
        ("sweep.json", agents.Sweep, 2),
        ("differences.json", agents.Differences, 1),
        ("review.json", agents.Review, 2 * 24),
        ("psro/results.json", agents.PSRO, 1),
    ],
)
def test_stored_results_of_each_kind_open_whole_and_go_into_pandas(name, kind, rows):
    result = kind.load(STORED / name)
    assert json.loads(json.dumps(result.to_dict())) == json.loads((STORED / name).read_bytes())
    assert len(result.to_pandas()) == rows
    assert "Tablić" in str(result)


def test_stored_outcomes_are_those_of_their_team_and_their_mix_today():
    stored = agents.Evaluation.load(STORED / "evaluation-with-outcomes.json")
    agent, *opponents = (each["description"] for each in stored.agents.values())
    again = agents.evaluate(agents.load(agent, name="mine"), opponents, players=3, deals=4)
    assert again.to_pandas().equals(stored.to_pandas())


def test_the_worst_move_of_a_stored_review_replays():
    (worst,) = agents.Review.load(STORED / "review.json").worst
    assert {worst.played, worst.best} <= set(map(str, worst.view.legal_moves()))


def test_a_stored_psro_run_goes_on(tmp_path):
    folder = shutil.copytree(STORED / "psro", tmp_path / "psro")
    plan = make_psro_plan(folder / "psro.yaml", None, False)
    assert (plan.design.population, plan.response["total_steps"]) == (["counter"], 512)
    require_free(folder, plan.design)


def test_stored_records_of_the_relatives_and_the_shown_card_replay():
    records = agents.read_records(STORED / "records-of-each-game.jsonl")
    assert [str(record.rules) for record in records] == [
        "Xeri, 2 players",
        "Scopa, 3 players",
        "Scopone, 4 players, batch=10",
        "Tablić, 2 players, show_bottom=True",
    ]


def test_a_stored_model_of_format_3_knows_its_class_and_its_decks():
    path = SAMPLES / "format-3" / "clone"
    before = agents.Evaluation.load(path.with_suffix(".json")).results[0]
    model = agents.load(path, trust_code=True)
    again = agents.evaluate(model, "greedy", deals=before.deals).results[0]
    assert again.margin == pytest.approx(before.margin)
    with pytest.raises(te.TablanetteError, match="learned from the training decks of seed 0"):
        agents.evaluate(model, decks="training")
    with pytest.raises(te.TablanetteError, match="gives other outputs"):
        agents.load(path, network=Plain(gain=2))


def test_a_stored_checkpoint_of_format_2_resumes_and_knows_its_code(tmp_path):
    folder = shutil.copytree(SAMPLES / "format-3" / "clone", tmp_path / "run")
    stored = RunFolder(folder).read_checkpoint()[0].fingerprint
    assert stored == of_code("own_networks:Plain")
    run = agents.train(None, {"total_steps": 200}, resume=folder, trust_code=True, progress=False)
    assert run.finished


def test_stored_q_values_are_sampled_at_the_temperature_of_their_run():
    model = agents.load(SAMPLES / "format-2" / "dmc", sample=True)
    assert model.header.network.temperature == 0.02
    assert agents.load(STORED / "run").header.network.temperature == 1


def test_a_stored_run_from_records_goes_on_with_those_records_alone(tmp_path):
    folder = shutil.copytree(SAMPLES / "format-2" / "paused-clone", tmp_path / "run")
    lines = (STORED / "arena" / "records.jsonl").read_bytes().splitlines(keepends=True)
    (file := tmp_path / "records.jsonl").write_bytes(b"".join(lines[::-1]))
    with pytest.raises(te.TablanetteError, match="has changed"):
        agents.train(None, {"records": file}, resume=folder)
    file.write_bytes(b"".join(lines))
    assert agents.train(None, {"records": file}, resume=folder, progress=False).finished
    held = RunFolder(folder).read_checkpoint()[1]["played/decks"]
    assert len({deck.tobytes() for deck in held}) == len(held) == len(lines)


def test_a_stored_clone_is_not_measured_on_the_decks_of_its_checkpoint(tmp_path):
    folder = shutil.copytree(SAMPLES / "format-2" / "paused-clone", tmp_path / "run")
    header, weights = read_model(STORED / "run")  # the sample has no model file of its own
    header.rules = te.Rules.preset("tablanette")
    write_tensors(folder / "model.safetensors", "model", 1, header, weights)
    with pytest.raises(te.TablanetteError, match="learned from the test decks of seed 0"):
        agents.evaluate(folder, "greedy", deals=4)
    assert agents.evaluate(folder, "greedy", deals=4, seed=1).results


def test_a_stored_fingerprint_of_psro_is_read():
    parts = of_code("own_networks:Plain")
    require_current(SAMPLES / "format-3" / "psro", parts)
    with pytest.raises(te.TablanetteError, match="the code of own_networks:Plain has changed"):
        require_current(SAMPLES / "format-3" / "psro", {})
