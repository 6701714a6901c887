"""A model at another table of its family: refused unless the user asks, and then known by that."""

import warnings

import gymnasium
import pytest
from running import train_tiny
from sb3_contrib import MaskablePPO

import agents
import tablanette_env as te
from agents.players.fingerprints import of_agent, of_description
from agents.players.identity import identify
from agents.players.loading import check_rules
from agents.players.shipped import shipped_files
from agents.search.match_value import deal_scores
from tablanette_play.catalog import AgentCatalog

TABLIC_FILE = shipped_files()["tablic", 2]
SCOPA_FILE = shipped_files()["scopa", 2]
TABLANETTE_3 = te.Rules.preset("tablanette", 3)


def margin(agent, rules, opponent="random", deals=10):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        return agents.evaluate(agent, opponent, rules=rules, deals=deals).results[0].margin


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        (TABLIC_FILE, TABLANETTE_3),
        (TABLIC_FILE, te.Rules.preset("tablic", 4)),
        (SCOPA_FILE, te.Rules.preset("scopone", batch=10)),
    ],
)
def test_a_network_plays_well_at_another_table_once_it_is_asked_to(file, rules):
    with pytest.raises(te.TablanetteError, match=r"was trained for .* any_table=true"):
        margin(file, rules)
    assert margin(f"{file},any_table=true", rules) > 2


def test_a_search_at_another_table_plays_for_the_match_by_that_tables_scores():
    file = shipped_files("champion-1")["tablic", 2]
    agent = agents.load(file, search=True, work=100, any_table=True)
    view = te.Deal(te.Rules.preset("tablanette", 3, target=20), seed=0).view(0)
    assert agent.choose(view) in view.legal_moves()
    header = agents.load(file).model.header
    assert deal_scores(header, header.rules) == header.search.scores
    assert deal_scores(header, TABLANETTE_3).spread > 1.5 * header.search.scores.spread


def test_another_family_is_refused_with_the_cause(tiny_run):
    for agent in (agents.load(tiny_run), agents.load(tiny_run, any_table=True)):
        with pytest.raises(te.TablanetteError, match="of another family") as refusal:
            check_rules(agent, te.Rules.preset("xeri"))
        assert "any_table" not in str(refusal.value)


def test_the_option_is_for_trained_models_and_is_true_or_false(tiny_run):
    for name in ("greedy", "champion-1-net"):
        with pytest.raises(te.TablanetteError, match=f'option of {name} "any_table"'):
            agents.load(f"{name},any_table=true")
    with pytest.raises(te.TablanetteError, match="any_table must be"):
        agents.load(tiny_run, any_table=3)


def test_a_loaded_model_is_copied_and_stays_held_to_its_table(tiny_run):
    model = agents.load(tiny_run)
    check_rules(agents.load(model, any_table=True), TABLANETTE_3)
    with pytest.raises(te.TablanetteError, match="any_table=true"):
        check_rules(model, TABLANETTE_3)


def test_house_rules_at_its_own_table_still_warn(tiny_run):
    with pytest.warns(UserWarning, match="other house rules"):
        check_rules(agents.load(tiny_run, any_table=True), te.Rules.preset(must_capture=True))


@pytest.mark.parametrize("options", ["", ",endgame=true"])
def test_results_and_fingerprints_know_the_option_only_when_it_is_given(tiny_run, options):
    for path in (tiny_run.folder, TABLIC_FILE):
        texts = [f"{path}{options}{end}" for end in ("", ",any_table=false", ",any_table=true")]
        loaded = [agents.load(text) for text in texts]
        keys = [identify(agent).key for agent in loaded]
        by_text = [of_description(text) for text in texts]
        by_object = [of_agent("model", agent) for agent in loaded]
        for plain, declined, asked in (keys, by_text, by_object):
            assert plain == declined != asked
            assert "any_table" not in str(plain)
        assert identify(agents.load(identify(loaded[2]).description)).key == keys[2]


def test_a_model_without_the_option_decides_a_tournaments_table(tiny_run, tmp_path):
    visitor = f"{shipped_files()['tablic', 4]},any_table=true"
    result = agents.tournament([visitor, tiny_run.folder], out=tmp_path, deals=2, matches=0, jobs=1)
    assert result.rules == te.Rules.preset("tablic", 2)


def test_a_run_trains_against_a_model_of_another_table(tiny_run, tmp_path, no_pictures):
    settings = {"players": 3, "env.opponent": f"{tiny_run.folder},any_table=true"}
    run = train_tiny(tmp_path / "run", settings)
    assert "any_table=true" in agents.load(run).header.trained_against


def test_the_table_offers_it_throughout_its_family(tiny_run):
    plain = str(tiny_run.folder)
    asked = f"{plain},any_table=true"
    catalog = AgentCatalog([plain, asked])
    assert catalog.offers(asked, TABLANETTE_3)
    assert not catalog.offers(plain, TABLANETTE_3)
    assert not catalog.offers(asked, te.Rules.preset("scopa"))


def test_a_stock_model_plays_wherever_its_spaces_are_the_tables(tmp_path):
    model = MaskablePPO("MultiInputPolicy", gymnasium.make("Tablic-v0"), n_steps=64, seed=0)
    model.save(tmp_path / "model.zip")
    for spec in (model, tmp_path / "model.zip"):
        with pytest.raises(te.TablanetteError, match="any_table=true"):
            check_rules(agents.load(spec, trust_code=True), TABLANETTE_3)
        agent = agents.load(spec, trust_code=True, any_table=True)
        view = te.Deal(TABLANETTE_3, seed=0).view(0)
        assert agent.choose(view) in view.legal_moves()
        assert identify(agent).options["any_table"] is True
        with pytest.raises(te.TablanetteError, match="learned on the observations of Tablić"):
            check_rules(agent, te.Rules.preset("xeri"))
