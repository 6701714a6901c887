import shutil

import pytest
import yaml
from running import SAMPLES, TINY

import agents
import tablanette_env as te
from agents.migrations.configs import named
from agents.studies.plan import make_plan
from agents.training.resolve import resolve_config

pytestmark = pytest.mark.usefixtures("no_pictures")


@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        ("champion", "champion-1"),
        ("Champion_Net,sample=true", "champion-1-net,sample=true"),
        ("champion+champion-net", "champion-1+champion-1-net"),
        (
            "{champion: 1, 'champion-net,sample=true': 2}",
            "{champion-1: 1, 'champion-1-net,sample=true': 2}",
        ),
        ("[greedy, champion]", "[greedy, champion-1]"),
        ({"champion": 1, "greedy": 2}, {"champion-1": 1, "greedy": 2}),
    ],
)
def test_the_champion_is_named_wherever_it_plays(stored, meant):
    assert named(stored, 1) == meant


@pytest.mark.parametrize(
    "other",
    ["champion-2-net", "/runs/champion", "/my champion", "champion:Bot", "greedy,name=champion"],
)
def test_no_other_name_changes(other):
    assert named(other, 1) == other


@pytest.mark.parametrize(
    ("keys", "is_stored", "meant"),
    [
        ({"version": 1}, True, "champion-1-net"),
        ({"version": 1, "champion_generation": 2}, True, "champion-2-net"),
        ({"champion_generation": 1}, False, "champion-1-net"),
        ({"version": 1}, False, "champion-3-net"),
    ],
)
def test_a_config_gets_the_champion_that_it_meant(keys, is_stored, meant):
    config = keys | {"env": {"opponent": "champion-net"}}
    resolved = resolve_config(config, None, False, is_stored=is_stored).config
    assert (resolved.version, resolved.env.opponent) == (2, meant)


def test_a_new_run_stores_the_name_that_lasts(tmp_path):
    agents.train("quick", TINY | {"env.opponent": "champion-net"}, out=tmp_path, progress=False)
    stored = yaml.safe_load((tmp_path / "config.yaml").read_bytes())
    assert (stored["version"], stored["env"]["opponent"]) == (2, "champion-3-net")


def test_a_users_config_of_method_champion_trains_by_policy_iteration():
    config = {"method": "champion", "players": 4, "widths.move": 64}
    config["practice"] = {"reach": 0.3, "critic_after": None, "opponent": "champion-1-net"}
    config["practice"] |= {"pool_share": 0.5, "belief": True}
    with pytest.warns(
        UserWarning, match="no longer apply: practice.pool_share=0.5.*practice.belief"
    ):
        now = resolve_config(config, None, False).config
    own = now.policy_iteration
    assert (own.alternative_temperature, own.horizon, own.learn_belief) == (0.3, 24, False)
    assert (now.env.opponent, now.env.partner) == ("champion-1-net", "self")
    assert now.network.widths.move == 64


def test_a_misspelled_key_of_that_method_is_still_refused():
    config = {"method": "champion", "practice": {"raech": 0.3}}
    with (
        pytest.warns(UserWarning, match="goes on"),
        pytest.raises(te.TablanetteError, match="raech"),
    ):
        resolve_config(config, None, False)


def test_a_users_study_of_the_champions_recipe_keeps_the_variants_that_still_differ():
    design = {"base": "champion", "settings": {"widths.move": 64, "practice.deals": 16}}
    design["variants"] = {"pool": {"practice.pool_share": 0.3}, "wide": {"widths.value": 256}}
    with pytest.warns(UserWarning, match="the variant pool"):
        plan = make_plan(design, None, False)
    assert [variant.name for variant in plan.variants] == ["base", "wide"]
    assert plan.changes(plan.variants[1]) == {"network.options": {"move": 64, "value": 256}}
    assert plan.variants[1].config.policy_iteration.batch_deals == 16


@pytest.mark.filterwarnings("ignore:.*is of method champion")
@pytest.mark.parametrize("name", ["study-of-method-champion", "study-against-the-champion"])
def test_a_stored_study_trains_nothing_again(name, tmp_path):
    folder = shutil.copytree(SAMPLES / "format-2" / name, tmp_path / "study")
    before = agents.Study.load(folder)
    for _ in range(2):
        again = agents.study(folder / "study.yaml", out=folder, progress=False)
        assert again.runs == before.runs
        assert [each.by_seed for each in again.results] == [each.by_seed for each in before.results]


@pytest.mark.filterwarnings("ignore:.*is of method champion")
def test_a_finished_run_of_method_champion_stays_as_it_is(tmp_path):
    (stored,) = (SAMPLES / "format-2" / "study-of-method-champion").glob("runs/*/seed-0")
    folder = shutil.copytree(stored, tmp_path / "run")
    assert agents.train(resume=folder, progress=False).finished
    for name in ("model.safetensors", "checkpoint.safetensors", "config.yaml"):
        assert (folder / name).read_bytes() == (stored / name).read_bytes()


def test_a_stored_run_under_a_belief_goes_on(tmp_path):
    folder = shutil.copytree(SAMPLES / "format-2" / "run-under-a-belief", tmp_path / "run")
    assert agents.train(None, {"total_steps": 128}, resume=folder, progress=False).steps == 128
