import json

import pytest
import safetensors
import safetensors.numpy
from running import SAMPLES

import agents
import tablanette_env as te
from agents.nn.model import Model
from agents.nn.model_file import FORMAT_VERSION, read_model, save_model
from agents.players.identity import identify
from agents.players.shipped import shipped_files, shipped_model

STORED = SAMPLES / "format-1" / "champion-with-mimic.safetensors"


def header_of(path):
    with safetensors.safe_open(path, framework="np") as file:
        return json.loads(file.metadata()["tablanette"])


def rewritten(source, folder, change):
    text = json.dumps(header_of(source) | change)
    tensors = safetensors.numpy.load_file(source)
    safetensors.numpy.save_file(tensors, folder / "a.safetensors", {"tablanette": text})
    return folder / "a.safetensors"


def test_the_first_champion_ships_as_ordinary_models():
    for file in shipped_files("champion-1").values():
        header = header_of(file)
        assert (header["format"], header["version"]) == ("tablanette-model", FORMAT_VERSION)


def test_a_stored_champion_is_a_model_that_searches_as_the_first_champion_does():
    stored, header = header_of(STORED), read_model(STORED)[0]
    first = shipped_model("tablic", 2, "champion-1").header
    assert header.network.widths.model_dump() == stored["widths"]
    assert header.network.temperature == stored["temperature"]
    assert header.search.scores.model_dump() == stored["scores"]
    assert header.search == first.search.model_copy(update={"scores": header.search.scores})
    assert (header.whole_moves, header.reads_playouts) == (True, False)


@pytest.mark.parametrize("options", ["", ",search=true"])
def test_a_stored_champion_saved_as_a_model_is_the_same_agent(tmp_path, options):
    save_model(tmp_path / "model.safetensors", *read_model(STORED))
    assert read_model(tmp_path)[0] == read_model(STORED)[0]
    before, after = (identify(agents.load(f"{path}{options}")) for path in (STORED, tmp_path))
    assert before.key == after.key
    assert before.weights_sha256 == header_of(STORED)["sha256"]


def test_a_stored_champion_keeps_what_it_did_without(tmp_path):
    change = {"believes": False, "has_critic": False, "temperature": 0}
    model = Model.read(rewritten(STORED, tmp_path, change))
    assert not model.believes
    assert not model.header.search.critic_within_batches
    view = te.Deal(model.header.rules, seed=0).view(0)
    assert agents.load(model.name, search=True, work=200).choose(view) in view.legal_moves()


@pytest.mark.parametrize(
    "change", [{"widths": {"state": 128}}, {"temperature": None}, {"scores": 1}]
)
def test_a_damaged_champion_is_refused(tmp_path, change):
    with pytest.raises(te.TablanetteError, match="truncated or damaged"):
        agents.load(rewritten(STORED, tmp_path, change))


@pytest.mark.parametrize(
    "types", [{"one": [1, 0, 0, 0, 0]}, dict.fromkeys("abcdefghij", (0.1, 0)), "all"]
)
def test_opponent_types_that_the_kernels_have_no_room_for_are_refused(tmp_path, types):
    file = shipped_files("champion-1")["tablic", 2]
    with pytest.raises(te.TablanetteError, match="truncated or damaged"):
        agents.load(rewritten(file, tmp_path, {"search": {"opponent_types": types}}))
