import codecs

import numpy as np
import pytest
import yaml
from scipy import stats

import agents
import tablanette_env as te
from agents.studies.plan import is_study, make_plan
from agents.studies.results import compare_with_base, mean_over_seeds
from agents.training.resolve import shipped_configs

STUDY = """\
base: quick
settings: {ppo: {envs: 64}}
variants:
  wide: {network.width: 256}
grid:
  env.previews: [true, false]
  ppo.learning_rate: [2.5e-3, 1e-3]
seeds: [3, 5]
budget: {deals: 1_000}
"""


def plan_of(tmp_path, text, overrides=None, trust_code=False):
    (tmp_path / "a.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return make_plan(tmp_path / "a.yaml", overrides, trust_code)


def test_a_list_and_a_grid_are_spelled_out_beside_the_base(tmp_path):
    plan = plan_of(tmp_path, STUDY)
    assert {variant.name: plan.changes(variant) for variant in plan.variants} == {
        "env.previews=true, ppo.learning_rate=0.0025": {},
        "wide": {"network.width": 256},
        "env.previews=true, ppo.learning_rate=0.001": {"ppo.learning_rate": 1e-3},
        "env.previews=false, ppo.learning_rate=0.0025": {"env.previews": False},
        "env.previews=false, ppo.learning_rate=0.001": {
            "env.previews": False,
            "ppo.learning_rate": 1e-3,
        },
    }
    assert {(v.config.length, v.config.ppo.envs) for v in plan.variants} == {(("deals", 1000), 64)}
    assert plan_of(tmp_path, yaml.safe_dump(plan.as_design(), sort_keys=False)) == plan


def test_overrides_reach_the_study_and_every_run(tmp_path):
    overrides = ["seeds='4'", "total_moves=500", "evaluation.deals=7", "network.width=32"]
    plan = plan_of(tmp_path, STUDY, overrides)
    assert (plan.seeds, plan.evaluation.deals) == ([0, 1, 2, 3], 7)
    assert {variant.config.length for variant in plan.variants} == {("moves", 500)}
    assert [variant.config.network.width for variant in plan.variants] == [32, 256, 32, 32, 32]


@pytest.mark.parametrize("override", ["base.ppo.envs=64", "variants.b={ppo.gamma: 0}"])
def test_an_override_never_drops_a_part_of_the_study(tmp_path, override):
    with pytest.raises(te.TablanetteError, match="as a whole"):
        plan_of(tmp_path, "base: selfplay\nvariants: [{ppo.gamma: 0.5}]", [override])


def test_variants_may_be_a_list_and_the_base_a_file_beside_the_study(tmp_path):
    (tmp_path / "mine.yaml").write_text("total_steps: 77\n", encoding="utf-8")
    plan = plan_of(
        tmp_path, "base: mine.yaml\nvariants: [{ppo.gamma: 0.5}, {name: b, ppo.gamma: 0}]"
    )
    assert [variant.name for variant in plan.variants] == ["base", "ppo.gamma=0.5", "b"]
    assert plan.variants[2].config.length == ("steps", 77)


def test_a_study_as_people_save_it_is_the_same_study(tmp_path):
    typed = STUDY.replace("base", "Base").replace("deals", "DEALS").replace("1_000", "1e3")
    saved = codecs.BOM_UTF8 + typed.replace("\n", " \r\n").encode()
    assert plan_of(tmp_path, saved) == plan_of(tmp_path, STUDY)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid: {" + ", ".join(f"k{n}: [1, 2, 3, 4]" for n in range(40)) + "}", "past the limits"),
        (f"seeds: 100\ngrid: {{network.width: {list(range(1, 12))}}}", "1,000 runs"),
        ("seeds: 1e9", "from 1 to 100"),
        ("seeds: [1, 1]", "one twice"),
        ("grid: {network.width: []}", "no values"),
        ("grid: {network.width: 3}", "lists of values"),
        ("grid: {network.widht: [3]}", 'Did you mean "width"'),
        ("variants: {a: {ppo.gamma: 2}}", r'variant "a": .*ppo\.gamma'),
        ("variants: {a: {total_steps: 5}}", "same for all variants"),
        ("variants: {a: {game: tablanette}}", "same for all variants"),
        ("variants: {a: {threads: 5}}", "train alike"),
        ("variants: {base: {ppo.gamma: 0}}", "two variants are called"),
        ("variants: wide", "names with their settings"),
        ("budget: {moves: 5, deals: 5}", "Give one of steps, moves, deals"),
        ("budget: {hours: 5}", 'Unknown key "hours"'),
        ("total_steps: 5", "go under settings"),
        ("evaluation: {opponents: gready}", 'Did you mean "greedy"'),
        ("variants: {a: {env.reward: marginn}}", 'Did you mean "margin"'),
        ("variants: {a: {env.partner: self}}", "Only four players have partners"),
        ("variants: {a: {env.opponent: 'search,wrlds=3'}}", 'Did you mean "worlds"'),
        ("settings: {seed: 3}", "several seeds"),
        ('settings: {network.kind: " os:getcwd\\n"}', "--trust-code"),
        ("version: 2", "Upgrade"),
        ("variants: {a: {env.reward: 'os:getcwd'}}", "--trust-code"),
        ("settings: {network.kind: 'os:getcwd'}", "--trust-code"),
        ("evaluation: {opponents: 'os:getcwd'}", "--trust-code"),
    ],
)
def test_a_bad_study_is_refused_before_anything_starts(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(f"base: quick\n{text}\n", encoding="utf-8")
    with pytest.raises(te.TablanetteError, match=message):
        agents.study(tmp_path / "a.yaml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_base_inside_a_file_is_not_trusted_either(tmp_path):
    text = "base: {env: {reward: 'os:getcwd'}}"
    with pytest.raises(te.TablanetteError, match="--trust-code"):
        plan_of(tmp_path, text)
    assert plan_of(tmp_path, text, trust_code=True).variants[0].config.env.reward == "os:getcwd"


def test_the_shipped_studies_compare_what_they_say():
    plans = {name: make_plan(name, None, False) for name in shipped_configs() if is_study(name)}
    assert [v.name for v in plans["opponents"].variants] == ["self-play", "pool", "fixed bots"]
    cells = {(v.config.env.previews, v.config.network.kind) for v in plans["observations"].variants}
    assert len(cells) == len(plans["observations"].variants) == 4


def test_the_intervals_are_students_and_welchs():
    own, base = [3.1, 3.9, None, 3.4], [2.0, 2.2, 3.1, 2.5]
    margins = compare_with_base(mean_over_seeds("a", "x", own), mean_over_seeds("base", "x", base))
    known = [3.1, 3.9, 3.4]
    assert margins.margin_ci == pytest.approx(stats.ttest_1samp(known, 0).confidence_interval())
    welch = stats.ttest_ind(known, base, equal_var=False).confidence_interval()
    assert margins.difference_ci == pytest.approx(welch)

    alone = compare_with_base(mean_over_seeds("a", "x", [3.0]), mean_over_seeds("base", "x", base))
    assert (alone.margin, alone.margin_ci, alone.difference_ci) == (3.0, None, None)
    assert alone.difference == pytest.approx(0.55)


@pytest.mark.parametrize("seeds", [3, 5])
def test_the_intervals_cover_the_truth_where_a_percentile_bootstrap_does_not(seeds):
    """Seeds scatter normally, one variant's three times as widely as the other's."""
    rng, trials, covered = np.random.default_rng(0), 3000, np.zeros(3)
    for _ in range(trials):
        own, base = rng.normal(4, 0.3, seeds), rng.normal(3.5, 0.1, seeds)
        margins = compare_with_base(
            mean_over_seeds("a", "x", list(own)), mean_over_seeds("b", "x", list(base))
        )
        bootstrap = np.sort(rng.choice(own, (200, seeds)).mean(axis=1))[[4, -5]]
        pairs = (margins.margin_ci, 4), (margins.difference_ci, 0.5), (bootstrap, 4)
        covered += [low <= truth <= high for (low, high), truth in pairs]
    mean, difference, bootstrap = covered / trials
    print(f"\n{seeds} seeds: t {mean:.1%}, Welch {difference:.1%}, bootstrap {bootstrap:.1%}")
    assert 0.935 <= mean <= 0.965
    assert 0.935 <= difference <= 0.965
    assert bootstrap < 0.87
