"""The search of the probe: a best response to known opponents, up to the end of the batch."""
