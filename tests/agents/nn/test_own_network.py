import sys

import pytest
import torch
from running import ONE_UPDATE, POOLED, TINY, outcome, rows_of, train_tiny

import agents
import tablanette_env as te
from agents.cli import evaluate as command
from agents.nn.own import RowNetwork

pytestmark = pytest.mark.usefixtures("no_pictures")

NETWORKS = """
import torch

SHOWN = []


class Mine(torch.nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.cards, self.out = torch.nn.Linear(30, width), torch.nn.Linear(width, 47)
        self.dropout = torch.nn.Dropout(0.2)

    def forward(self, observations, masks):
        SHOWN[:] = [{key: part.clone() for key, part in observations.items()}, masks]
        observations["hand"] /= 4
        cards = torch.cat([observations["hand"], observations["table"]], dim=1)
        out = self.out(self.dropout(self.cards(cards)))
        return out[:, 1:] + observations["previews"][..., 17], out[:, :1]


class Spare(Mine):
    def __init__(self):
        super().__init__()
        self.spare = torch.nn.LazyLinear(1)


class NoValue(Mine):
    def forward(self, observations, masks):
        return super().forward(observations, masks)[0]
"""


class ScoresAlone(RowNetwork):
    def __init__(self):
        super().__init__()
        self.score = torch.nn.LazyLinear(1)

    def forward(self, given):
        return self.score(given.rows)


MINE = {"network.kind": "my_networks:Mine", "network.options": {"width": 6}}


@pytest.fixture(autouse=True)
def my_networks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_networks.py").write_text(NETWORKS, encoding="utf-8")
    yield
    sys.modules.pop("my_networks", None)


def test_it_trains_in_self_play_resumes_and_is_shown_the_plain_observation(tmp_path):
    settings = MINE | POOLED | {"critic.all_seeing": True}
    whole = train_tiny(tmp_path / "whole", settings)
    paused = train_tiny(tmp_path / "broken", settings, minutes=ONE_UPDATE)
    agents.train(resume=paused, trust_code=True, progress=False)
    assert outcome(paused.folder) == outcome(whole.folder)

    view = te.Deal(te.Rules.preset(), seed=0).view(0)
    turn, model = te.Turn(view), agents.load(whole, trust_code=True)
    model.policy({key: part[None] for key, part in turn.observation.items()}, turn.mask[None])
    observations, masks = sys.modules["my_networks"].SHOWN
    assert {k: v[0].tolist() for k, v in observations.items()} == {
        key: part.tolist() for key, part in turn.observation.items()
    }
    assert masks[0].tolist() == turn.mask.tolist()


def test_a_class_with_lazy_layers_trains_resumes_starts_a_run_and_loads(tmp_path):
    class Rows(RowNetwork):
        def __init__(self, width):
            super().__init__()
            self.state, self.row = torch.nn.LazyLinear(width), torch.nn.LazyLinear(width)

        def forward(self, given):
            states = self.state(torch.cat([given.states, given.history.mean(1)], 1)).tanh()
            return (states[given.owners] * self.row(given.rows)).sum(1), states[:, 0]

    kind = {"network.kind": Rows}
    settings = kind | {"network.options": {"width": 3}, "env.history": True, "env.lookahead": True}
    whole = train_tiny(tmp_path / "whole", settings)
    paused = train_tiny(tmp_path / "broken", settings, minutes=ONE_UPDATE)
    agents.train(None, kind, resume=paused, progress=False)
    assert outcome(paused.folder) == outcome(whole.folder)
    later = train_tiny(tmp_path / "later", kind | {"init": whole, "total_steps": 1})
    margins = [row["validation_margin"] for run in (whole, later) for row in rows_of(run.folder)]
    assert margins[-3] == margins[-2]
    assert agents.load(later, trust_code=True).header.history
    with pytest.raises(te.TablanetteError, match="cannot be sent to another process"):
        agents.study({"base": "quick"}, settings)


def test_no_file_gets_it_imported_without_trust(tmp_path, capsys):
    run = train_tiny(tmp_path / "run", MINE, minutes=ONE_UPDATE)
    del sys.modules["my_networks"]
    for attempt in (
        lambda: agents.load(run),
        lambda: agents.evaluate(run),
        lambda: agents.exploit(run),
        lambda: agents.train(resume=run),
        lambda: agents.train({"init": run}),
        lambda: agents.train("quick", {"env.opponent": run}),
        lambda: agents.study({"base": "quick", "evaluation": {"opponents": str(run.folder)}}),
    ):
        with pytest.raises(te.TablanetteError, match=r"my_networks:Mine.*--trust-code"):
            attempt()
    with pytest.raises(te.TablanetteError, match="Unknown option"):
        agents.load(f"{run.folder},trust_code=true")
    assert "my_networks" not in sys.modules

    command.main([str(run.folder), "greedy", "--deals", "2", "--trust-code"])
    assert "greedy" in capsys.readouterr().out


@pytest.mark.slow
def test_a_study_plays_a_network_that_was_typed_and_outlives_code_that_fails(tmp_path):
    design = {"base": "quick", "seeds": 1, "evaluation": {"deals": 2}}
    design["variants"] = {"no value": {"network.kind": "my_networks:NoValue"}}
    typed = TINY | {"network.kind": "my_networks:Mine", "total_steps": 1}
    study = agents.study(design, typed, progress=False)
    assert [margins.margin is None for margins in study.results] == [False, True]
    assert "must return logits and values" in study.runs[1].error


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"network.kind": "my_networks:NoValue"}, "must return logits and values"),
        (MINE | {"network.options": {"depth": 2}}, "unexpected keyword argument 'depth'"),
        ({"network.kind": "my_networks:Mien"}, 'Did you mean "Mine"'),
        ({"network.kind": torch.nn.ReLU()}, "takes a class, not an instance of ReLU"),
        ({"network.kind": "my_networks:Spare"}, "spare.weight of .* that forward never calls"),
        ({"network.kind": ScoresAlone}, "method ppo needs values"),
        ({"network.kind": "fractions:Fraction"}, "a torch module with weights"),
        ({"network.options": {"width": 2}}, "options are for a network of your own"),
        (
            {"network.kind": "transformer"},
            "scorer, recurrent, mlp, champion or your own module:Class",
        ),
    ],
)
def test_a_bad_network_leaves_no_run(tmp_path, settings, message):
    with pytest.raises(te.TablanetteError, match=message):
        train_tiny(tmp_path / "run", settings)
    assert not (tmp_path / "run").exists()


def test_a_critic_with_no_weights_of_its_own_cannot_warm_up(tmp_path):
    settings = MINE | {"ppo.critic_warmup_steps": 128, "total_steps": 1}
    with pytest.raises(te.TablanetteError, match="has nothing to train"):
        train_tiny(tmp_path / "shared", settings)
    assert train_tiny(tmp_path / "apart", settings | {"critic.all_seeing": True}).finished


def test_a_class_that_has_changed_is_named_as_the_cause(tmp_path):
    run = train_tiny(tmp_path / "run", {"network.kind": "my_networks:Mine"}, minutes=ONE_UPDATE)
    sys.modules["my_networks"].Mine.__init__.__defaults__ = (5,)
    with pytest.raises(te.TablanetteError, match="do not fit my_networks:Mine"):
        agents.load(run, trust_code=True)
    with pytest.raises(te.TablanetteError, match="code of my_networks:Mine has changed"):
        agents.train(resume=run, trust_code=True)
    with pytest.raises(te.TablanetteError, match="do not fit my_networks:Mine"):
        agents.train(resume=run, trust_code=True, allow_changed_code=True)
