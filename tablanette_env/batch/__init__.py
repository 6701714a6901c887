"""Many games at once, and the agents and bots that sit at them."""
