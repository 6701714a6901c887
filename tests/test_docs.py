"""The docs' examples run, and their tables and links match the code."""

import inspect
import json
import re
import sys
from unittest.mock import Mock

import pytest
from running import ROOT, train_tiny

import agents
import tablanette_env
from agents.training.algorithms.cfr import CFRConfig
from agents.training.algorithms.clone import CloneConfig
from agents.training.algorithms.dmc import DMCConfig
from agents.training.algorithms.mmd import MMDConfig
from agents.training.algorithms.policy_iteration.algorithm import PolicyIterationConfig
from agents.training.config.overrides import flatten
from agents.training.runs.progress_file import COLUMNS
from tablanette_env.engine.layout import row_type
from tablanette_env.game.descriptions import GAMES

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
CHANGELOG = ROOT / "CHANGELOG.md"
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


@pytest.mark.parametrize("page", [*PAGES, *MODEL_CARDS, CHANGELOG], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_observation_tables_follow_the_layout():
    tablic = GAMES["tablic"]
    tables = [observation_rows(GAMES[name]) for name in ("tablic", "xeri", "scopa")]
    tables += [
        column_rows(tablic.preview_columns, True),
        column_rows(tablic.history_columns, False),
    ]
    for rows in tables:
        assert "\n".join(rows) in text_of("environment.md")


@pytest.mark.parametrize(
    "kind", [MMDConfig, PolicyIterationConfig, DMCConfig, CloneConfig, CFRConfig]
)
def test_every_config_key_and_log_column_is_described(kind):
    """A method's own keys may stand without their section."""
    text = text_of("settings.md")
    shared = ("policy_iteration.", "dmc.", "clone.")
    names = [name for name in flatten(kind().model_dump()) if not name.startswith("rules.")]
    missing = [name for name in (*names, *COLUMNS) if f"`{name}`" not in text]
    assert [
        n for n in missing if not (n.startswith(shared) and f"`{n.split('.')[1]}`" in text)
    ] == []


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


@pytest.mark.slow
def test_the_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = json.loads((ROOT / "examples" / "tour.ipynb").read_text("utf-8"))
    names = {"__name__": "notebook"}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["trained"].results[0].margin_ci[0] > 0
    assert names["solved"].exploitability < names["learned"].exploitability


def test_the_tracker_of_the_docs_gets_every_update(tmp_path, monkeypatch, no_pictures):
    (source,) = re.findall(r"^```py\n(.*?)^```", text_of("training.md"), re.M | re.S)
    (tmp_path / "trackers.py").write_text(source, encoding="utf-8")
    wandb = Mock()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "wandb", wandb)
    train_tiny(tmp_path / "run", {"log_formats": "trackers:WandB"})
    logged = wandb.init.return_value.log.call_args_list
    assert [call.kwargs["step"] for call in logged] == list(range(0, 513, 128))
    assert "validation/margin" in logged[-1].args[0]
    wandb.init.return_value.finish.assert_called_once()
