"""Best responses, whose margins bound an agent's exploitability from below."""
