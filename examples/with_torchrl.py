"""Masked PPO in TorchRL, on a batch of games: python examples/with_torchrl.py [ROUNDS]

It needs the `libraries` extra, and fails if an episode is forfeited or a return is not its margin.
"""

import sys
from typing import Any

import gymnasium
import torch
from tensordict import TensorDictBase
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.data import Binary, Composite, Unbounded
from torchrl.envs import (
    ActionMask,
    CatTensors,
    Compose,
    EnvBase,
    GymEnv,
    GymWrapper,
    RewardSum,
    TransformedEnv,
)
from torchrl.envs.gym_like import BaseInfoDictReader
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

ENV_ID = "tablanette_env:Tablic-v0"
ACTIONS = 46
GAMES = 64


class MaskReader(BaseInfoDictReader):
    """TorchRL's own reader takes all of `info`, and trips on its "seat"."""

    def __init__(self, games: torch.Size) -> None:
        self.games = games

    @property
    def info_spec(self) -> Composite:
        return Composite(
            action_mask=Binary(shape=(*self.games, ACTIONS), dtype=torch.bool),
            margin=Unbounded((*self.games, 1)),
            forfeit=Binary(shape=(*self.games, 1), dtype=torch.bool),
            shape=self.games,
        )

    def __call__(self, info: dict, step: TensorDictBase) -> TensorDictBase:
        step["action_mask"] = torch.tensor(info["action_mask"], dtype=torch.bool)
        # These two serve only the check.
        margin = info.get("margin", 0)
        forfeit = info.get("_forfeit", "forfeit" in info)
        step["margin"] = torch.tensor(margin).float().expand(self.games).unsqueeze(-1).clone()
        step["forfeit"] = torch.tensor(forfeit).expand(self.games).unsqueeze(-1).clone()
        return step


def masked(env: GymWrapper) -> EnvBase:
    """With the mask on its action spec, and the whole observation in one vector."""
    flatten = CatTensors(list(env.observation_spec.keys()), "observation")
    env.set_info_dict_reader(MaskReader(env.batch_size))
    env = TransformedEnv(env, Compose(flatten, ActionMask(), RewardSum()))
    env.set_seed(0)
    return env


def checked_margins(steps: TensorDictBase) -> torch.Tensor:
    ends = steps["next"][steps["next", "done"].squeeze(-1)]
    if ends["forfeit"].any():
        sys.exit("An episode was forfeited.")
    if not len(ends) or not torch.equal(ends["episode_reward"], ends["margin"]):
        sys.exit("The returns are not the margins.")
    return ends["margin"]


torch.manual_seed(0)
options: dict[str, Any] = {"opponent": "random", "previews": False, "dtype": "float32"}
single = masked(GymEnv(ENV_ID, categorical_action_encoding=True, **options))
margins = checked_margins(single.rollout(200, break_when_any_done=False))
print(f"One game at a time, at random: {margins.mean():+.1f} over {len(margins)} deals")

# TorchRL resets the games that end. With "same_step" it would use its own reader.
games = gymnasium.make_vec(ENV_ID, GAMES, autoreset_mode="disabled", **options)
batch = masked(GymWrapper(games, categorical_action_encoding=True))
size = batch.observation_spec["observation"].shape[-1]
actor = ProbabilisticActor(
    TensorDictModule(MLP(size, ACTIONS, num_cells=[128]), ["observation"], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(size, 1, num_cells=[128]), in_keys=["observation"])
advantage = GAE(gamma=1.0, lmbda=0.8, value_network=critic, average_gae=True)
ppo = ClipPPOLoss(actor, critic)
optimizer = torch.optim.Adam(ppo.parameters(), lr=3e-3)

rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 10
frames = 48 * GAMES
collector = Collector(
    batch,
    actor,
    frames_per_batch=frames,
    total_frames=rounds * frames,
    auto_register_policy_transforms=False,
)
for steps in collector:
    margins = checked_margins(steps)
    print(f"{GAMES} games at once, learning: {margins.mean():+.1f} over {len(margins)} deals")
    with torch.no_grad():
        flat = advantage(steps).reshape(-1)
    for rows in torch.randperm(frames).split(256):
        losses = ppo(flat[rows])
        optimizer.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimizer.step()
