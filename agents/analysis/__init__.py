"""Questions beyond one margin: paired differences, sweeps, partners, and where points are lost."""
