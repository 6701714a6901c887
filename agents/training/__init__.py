"""One trainer, with configs, validation, logs and checkpoints, for any plug-in algorithm."""
