"""The Gymnasium environments: thin adapters over one batch of episodes."""

ENV_VERSION = 0
