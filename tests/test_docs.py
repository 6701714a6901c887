"""The docs' examples run, and their tables and links match the code."""

import inspect
import re
import sys

import pytest
from running import ROOT

import agents
import tablanette_env
from agents.training.algorithms.clone import CloneConfig
from agents.training.algorithms.dmc import DMCConfig
from agents.training.algorithms.policy_iteration.algorithm import PolicyIterationConfig
from agents.training.algorithms.ppo.algorithm import PPOConfig
from agents.training.config.overrides import flatten
from agents.training.runs.progress_file import COLUMNS
from tablanette_env.engine.layout import row_type
from tablanette_env.game.descriptions import GAMES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MODEL_CARDS = sorted((ROOT / "agents/players/shipped").glob("*/*.md"))


def text_of(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def observation_rows(game):
    return [f"| `{f.name}` | {f.length} | {f.dtype.__name__} | {f.meaning} |" for f in game.fields]


def column_rows(columns, has_units):
    rows, record = [], row_type(columns)
    for column in columns:
        first = record.fields[column.name][1]
        place = f"{first} to {first + column.length - 1}" if column.length > 1 else first
        times = f" {column.per_unit} |" if has_units else ""
        rows.append(f"| {place} | {column.meaning} |{times}")
    return rows


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
@pytest.mark.slow
def test_the_examples_run(page, tmp_path, monkeypatch, no_pictures):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)
    for module in tmp_path.glob("*.py"):  # other tests write modules of the same names
        sys.modules.pop(module.stem, None)


@pytest.mark.parametrize("page", PAGES + MODEL_CARDS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("name", ["tablic", "xeri", "scopa"])
def test_the_observation_tables_follow_the_layout(name):
    game, page = GAMES[name], "environment.md" if name == "tablic" else f"{name}-environment.md"
    assert "\n".join(observation_rows(game)) in text_of(page)
    if name != "xeri":  # whose columns are Tablić's
        assert "\n".join(column_rows(game.preview_columns, True)) in text_of(page)
    assert "\n".join(column_rows(GAMES["tablic"].history_columns, False)) in text_of(
        "environment.md"
    )


def test_every_config_key_and_log_column_is_described():
    names = [*flatten(PPOConfig().model_dump()), *COLUMNS]
    missing = [name for name in names if f"`{name}`" not in text_of("training.md")]
    own = flatten(PolicyIterationConfig().model_dump()).keys() - set(names)
    missing += [name for name in own if f"`{name}`" not in text_of("policy-iteration.md")]
    assert all(name.startswith("rules.") for name in missing), missing


def test_the_api_reference_has_every_public_name():
    names = [f"{each.__name__}.{n}" for each in (tablanette_env, agents) for n in each.__all__]
    listed = re.findall(r"^### `(.*)`", text_of("api.md"), re.M)
    assert sorted(listed) == sorted([*names, "tablanette_env.pettingzoo.env"])


def test_every_public_signature_can_be_read():
    public = [getattr(each, name) for each in (tablanette_env, agents) for name in each.__all__]
    methods = [member for each in public if inspect.isclass(each) for member in vars(each).values()]
    for function in filter(inspect.isfunction, public + methods):
        if not function.__name__.startswith("_"):
            parameters = inspect.signature(function).parameters.values()
            assert max((len(str(each)) for each in parameters), default=0) < 100, function


@pytest.mark.parametrize("page", PAGES + MODEL_CARDS, ids=lambda page: page.name)
def test_the_paths_that_a_page_names_exist(page):
    folders = "agents|benchmarks|configs|examples|tablanette_env|tablanette_play|tests"
    paths = re.findall(rf"[` ]((?:{folders})/[\w./-]*[\w/])", page.read_text("utf-8"))
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("kind", [DMCConfig, CloneConfig])
def test_the_keys_of_dmc_and_cloning_are_described(kind):
    own = flatten(kind().model_dump()).keys() - flatten(PPOConfig().model_dump()).keys()
    text = text_of("dmc-and-cloning.md")
    assert [k for k in own if f"`{k}`" not in text and f"`{k.split('.')[-1]}`" not in text] == []
