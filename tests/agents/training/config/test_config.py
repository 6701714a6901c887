import re
import sys

import pytest
from running import rows_of, train_tiny

import agents
from agents.cli.train import main
from agents.studies.plan import is_study
from agents.studies.psro_design import is_psro
from agents.training.algorithms import BUILT_IN_ALGORITHMS
from agents.training.resolve import resolve_config, shipped_configs
from tablanette_env import TablanetteError

SMALL_UPDATES = {
    "ppo": {"envs": 4, "n_steps": 4},
    "policy_iteration": {"envs": 16, "batch_deals": 16},
    "cfr": {},
    "mmd": {},
    "dmc": {"envs": 4, "n_steps": 32, "batch_size": 64},
    "clone": {"deals": 1, "deals_per_update": 1, "steps_per_update": 64, "batch_size": 64},
}


def config_of(tmp_path, text, overrides=None):
    (tmp_path / "a.yaml").write_text(text, encoding="utf-8")
    return resolve_config(tmp_path / "a.yaml", overrides, trust_code=False).config


@pytest.mark.parametrize("name", [n for n in shipped_configs() if not (is_study(n) or is_psro(n))])
def test_every_shipped_config_trains(name, tmp_path, no_pictures):
    settings = {"total_steps": 1, "validation.deals": 2}
    if name == "finetune":
        settings["init"] = "champion-net"
    method = resolve_config(name, settings, False).config.method
    settings |= {f"{method}.{key}": value for key, value in SMALL_UPDATES[method].items()}
    run = agents.train(name, settings, out=tmp_path, progress=False)
    assert [int(row["steps"]) for row in rows_of(tmp_path)] == [0, run.steps]
    assert run.steps == {"ppo": 16}.get(method, run.steps) > 0


def test_overrides_change_one_key_each(tmp_path):
    text = "Game: Tablanette\nPPO: {gamma: 0.9, envs: '1_024'}\nrules:\nenv: {opponent: Greedy}"
    overrides = ["ppo.learning_rate=1e-3", "total_steps = 2e6", "rules.must_capture=yes"]
    config = config_of(tmp_path, text, [*overrides, "env.opponent={greedy: 1, counter: 3}"])
    assert (config.ppo.gamma, config.ppo.envs, config.ppo.learning_rate) == (0.9, 1024, 0.001)
    assert (config.total_steps, config.env.opponent) == (2_000_000, {"greedy": 1, "counter": 3})
    assert str(config.full_rules) == "Tablanette, 2 players, must_capture=True"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("total_step: 5", 'Unknown key "total_step". Did you mean "total_steps"'),
        ("{game: xeri, rules: {bach: 9}}", 'Unknown house rule "bach". Choose from: (?!.*batch)'),
        ("ppo: {gama: 1}", 'ppo: Unknown key "gama". Did you mean "gamma"'),
        ("learning_rate: 1", 'Did you mean "ppo.learning_rate"'),
        ("env: {game: tablic}", "belongs at the top level"),
        ("ppo: {gamma: 1.5}", r"ppo\.gamma should be less than or equal to 1, not 1\.5"),
        ("ppo: {ent_coef: nan}", "finite"),
        ("ppo: {envs: 65536, n_steps: 100}", "above the limit"),
        ("ppo: 5", "section of keys"),
        ("total_steps: 1.5", "total_steps should be a valid integer"),
        ("total_steps: true", "total_steps should be a number"),
        ("total_steps: 1,000", 'total_steps: "1,000" is ambiguous'),
        ("seed: 1\nSeed: 2", '"seed" is repeated'),
        ("ppo: {gamma: 1}\nppo.gamma: 1", '"ppo.gamma" is repeated'),
        ("game: tablik", 'Did you mean "tablic"'),
        ("rules: {two_of_clubs: 3}", "from 1 to 2"),
        ("env: {opponent: gready}", 'Did you mean "greedy"'),
        ("env: {opponent: 5}", r"env\.opponent should be an agent"),
        ("version: 3\nnovelty: 1", "Upgrade"),
        ("validation: {opponent: [greedy, counter]}", "List more as validation.others"),
        ("log_formats: [wandb]", "log_formats should be one of stdout"),
        ("version: true", "version should be a number"),
        ("", "must hold keys and values"),
    ],
)
def test_a_bad_config_is_explained(tmp_path, text, message):
    with pytest.raises(TablanetteError, match=message):
        config_of(tmp_path, text)


def keys_of(config):
    sections = {name: field.annotation for name, field in config.model_fields.items()}
    inner = {
        f"{n}.{key}" for n, kind in sections.items() for key in getattr(kind, "model_fields", ())
    }
    return inner | set(sections)


@pytest.mark.parametrize("method", BUILT_IN_ALGORITHMS)
def test_a_hint_names_only_keys_that_the_method_takes(method):
    own = keys_of(BUILT_IN_ALGORITHMS[method].Config)
    every = set().union(*(keys_of(each.Config) for each in BUILT_IN_ALGORITHMS.values()))
    names = {key.rpartition(".")[2] for key in every}
    hints = set()
    for key in {*every, *names, *(f"{s}.{n}" for s in ("ppo", "keep", "pop") for n in names)} - own:
        with pytest.raises(TablanetteError) as caught:
            resolve_config({"method": method, key: 0.123}, None, False)
        for hint in re.findall(r'Did you mean "(.*?)"', str(caught.value)):
            hints.add(hint if hint in own else f"{key.partition('.')[0]}.{hint}")
    assert {"validation.every"} < hints <= own


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["quik"], 'Did you mean "quick"?'),
        (["missing.yaml"], "no config file"),
        ([], "Give a config"),
        (["quick", "--resume", "."], "Give a config"),
        (["--resume", "."], "no run to resume"),
        (["quick", "seed"], "key=value"),
        (["quick", "seed=1", "seed=2"], "repeated"),
        (["quick", "pop.gamma=1"], 'Did you mean "ppo.gamma"?'),
        (["quick", "network=mlp"], "network should be a section"),
        (["quick", "env.opponent.greedy=1"], "Write a mix as one value"),
        (["quick", "network.options.width=8"], "Write the options as one value"),
        (["quick", "--minutes", "0"], "positive"),
        (["quick", "--seed", "-1"], "seed should be"),
        (["quick", "env.seat=3"], "seat must be"),
        (["quick", "env.partner=greedy"], "players=4"),
        (["quick", "env.reward=wins"], 'Did you mean "win"?'),
        (["quick", "validation.opponent=absent:Bot"], "no module"),
    ],
)
def test_a_mistake_ends_with_status_2_and_no_folder(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


CODE = """
import pathlib, agents
pathlib.Path("imported").touch()
def bot(): return agents.load("greedy")
def cards(events): return events.cards[:, 0]
"""


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("env.opponent", "planted:bot"),
        ("env.opponent", [{"greedy": 1, "planted:bot": 1}]),
        ("env.partner", "planted:bot"),
        ("env.reward", "planted:cards"),
        ("validation.opponent", "planted:bot"),
        ("validation.others", ["greedy", "planted:bot"]),
    ],
)
def test_code_named_in_a_file_runs_only_when_trusted(tmp_path, monkeypatch, key, value):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "planted.py").write_text(CODE, encoding="utf-8")
    settings = {key: value, "total_steps": 1, "players": 4 if key == "env.partner" else 2}
    run = train_tiny("run", settings)  # passed in Python, so it is the caller's own
    del sys.modules["planted"]
    (tmp_path / "imported").unlink()

    for source in ({"resume": run}, {"config": "run/config.yaml"}):
        with pytest.raises(TablanetteError, match="--trust-code"):
            agents.train(**source)
    assert not (tmp_path / "imported").exists()
    assert agents.train(resume=run, trust_code=True, progress=False).finished
    assert sys.modules.pop("planted")
