"""sb3-contrib's `MaskablePPO`, with a faster rollout loop and update."""
