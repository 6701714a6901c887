"""The rules of Tablić and Tablanette, with their yardstick bots, observations and previews."""
