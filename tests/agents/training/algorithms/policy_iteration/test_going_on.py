"""Seeds, schedules and arguments, in a model that learns in pieces or comes from a file."""

import pytest
import torch
from own_networks import Plain
from running import SAMPLES
from stable_baselines3.common.callbacks import CheckpointCallback, StopTrainingOnMaxEpisodes

import agents
import tablanette_env as te
from agents.io.tensor_file import digest

SMALL = {"critic_width": 4, "horizon": 1, "warm_up": 0, "optimizer": "adam", "seed": 0}


def envs_of(game="Tablic-v0", **options):
    return agents.make_vec_env(game, 1, threads=1, **options)


def new(envs=None, **arguments):
    return agents.PolicyIteration(Plain, envs or envs_of(), **SMALL | arguments)


def rates_of(model, steps, **arguments):
    """Of each iteration."""
    rates = {}

    def note(*_):
        rates[model._iterations] = model.optimizer.param_groups[0]["lr"]
        return True

    model.learn(steps, note, **arguments)
    return list(rates.values())


def test_the_seed_fixes_dropout_and_leaves_the_global_generator():
    before = torch.get_rng_state()
    first = digest(new().learn(60).policy.weights())
    assert torch.equal(torch.get_rng_state(), before)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(1)
        assert digest(new().learn(60).policy.weights()) == first


def test_after_its_schedule_the_rate_holds_at_a_tenth_until_it_is_set():
    model = new(learning_rate=0.01)
    falling = rates_of(model, 100)
    assert falling == sorted(set(falling), reverse=True)
    later = [rate for _ in range(2) for rate in rates_of(model, 40, reset_num_timesteps=False)]
    assert later == pytest.approx([0.001] * 4)
    model.learning_rate = 0.02
    assert rates_of(model, 40, reset_num_timesteps=False) == [0.02, 0.02]
    first, second = rates_of(model, 40)
    assert first == 0.02 > second
    with pytest.raises(te.TablanetteError, match="learning_rate is -1"):
        model.learning_rate = -1


@pytest.mark.parametrize("rate", [0.01, lambda remaining: 0.02 * remaining], ids=["own", "given"])
def test_a_checkpoint_goes_on_along_the_schedule(rate, tmp_path):
    model = new(learning_rate=rate)
    model.learn(1000, [CheckpointCallback(20, str(tmp_path)), StopTrainingOnMaxEpisodes(1)])
    loaded = agents.PolicyIteration.load(tmp_path / "rl_model_20_steps", envs_of(), network=Plain())
    loaded.learn(980, StopTrainingOnMaxEpisodes(1), reset_num_timesteps=False)
    assert loaded.optimizer.param_groups[0]["lr"] == pytest.approx(model.lr_schedule(0.98))


def test_a_file_says_whom_it_trained_against_after_it_was_loaded_alone(tmp_path):
    path = tmp_path / "model.safetensors"
    new(envs_of(opponent="counter")).learn(1).save(path)
    model = agents.PolicyIteration.load(path, trust_code=True)
    assert model.as_agent().header.trained_against == "counter"
    assert model.learn(1).as_agent().header.trained_against == "itself"
    model.set_env(envs_of(opponent="random"))
    assert model.learn(1).as_agent().header.trained_against == "random"


class Elsewhere(Plain):
    """As on another device, it cannot read the CPU's tensors until it has been moved."""

    is_moved = False

    def _apply(self, *arguments):
        self.is_moved = True
        return super()._apply(*arguments)

    def forward(self, observations, masks):
        if not self.is_moved:
            raise RuntimeError("Expected all tensors to be on the same device")
        return super().forward(observations, masks)


def test_a_module_on_another_device_is_moved_before_it_is_tried(tmp_path):
    model = agents.PolicyIteration(Elsewhere(), envs_of(), **SMALL)
    model.save(tmp_path / "model")
    loaded = agents.PolicyIteration.load(tmp_path / "model", network=Elsewhere())
    assert digest(loaded.policy.weights()) == digest(model.policy.weights())


def test_a_model_of_another_game_is_refused_by_name(tmp_path):
    model = agents.PolicyIteration("scorer", envs_of("Xeri-v0"))
    model.save(tmp_path / "model")
    with pytest.raises(te.TablanetteError, match="This model is for Xeri"):
        agents.PolicyIteration(agents.load(model), envs_of())
    with pytest.raises(te.TablanetteError, match="was trained for Xeri"):
        new().set_parameters(tmp_path / "model")


def test_parameters_that_do_not_fit_change_nothing():
    model = new()
    before = digest(model.policy.weights())
    with pytest.raises(te.TablanetteError, match=r"PolicyIteration\.load"):
        model.set_parameters(new(policy_kwargs={"width": 5}).get_parameters())
    assert digest(model.policy.weights()) == before


@pytest.mark.parametrize(
    ("network", "game", "arguments", "message"),
    [
        ("scorer", "Xeri-v0", {"learn_belief": True}, "learn_belief does nothing in Xeri"),
        ("champion", "Scopa-v0", {"endings": 1}, "endings does nothing in Scopa"),
        ("champion", "Tablic-v0", {"critic_width": 8}, "critic_width does nothing"),
        ("scorer", "Tablic-v0", {"compiled": True}, "compiled does nothing"),
        ("champion", "Tablic-v0", {"policy_kwargs": {"width": 8}}, "width does nothing"),
        ("mlp", "Tablic-v0", {"policy_kwargs": {"action_width": 8}}, "action_width does nothing"),
        ("champion-net", "Tablic-v0", {"policy_kwargs": {"width": 8}}, "policy_kwargs cannot"),
        ("scorer", "Tablic-v0", {"learning_rate": abs, "final_learning_rate": 0}, "is a function"),
    ],
)
def test_an_argument_that_does_nothing_is_refused(network, game, arguments, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.PolicyIteration(network, envs_of(game, lookahead=True), **arguments)


def test_a_released_file_with_idle_settings_goes_on_and_new_ones_are_refused():
    path = SAMPLES / "sb3" / "xeri-idle-settings.safetensors"
    model = agents.PolicyIteration.load(path)
    assert model.settings.learn_belief
    before = digest(model.policy.weights())
    assert digest(model.learn(1, reset_num_timesteps=False).policy.weights()) != before
    for changes, message in (
        ({"endings": 1}, "does nothing in Xeri"),
        ({"network": Plain()}, "Drop network"),
        ({"custom_objects": {"clip_range": 0.1}}, "clip_range"),
    ):
        with pytest.raises(te.TablanetteError, match=message):
            agents.PolicyIteration.load(path, **changes)


def test_a_stored_schedule_is_read():
    model = agents.PolicyIteration.load(SAMPLES / "sb3" / "own-schedule.safetensors")
    assert model.lr_schedule(0.5) == pytest.approx(0.005)
    assert model.observation_space["hand"].dtype == "float32"
