"""Files, YAML, users' code, subprocesses, and text for the console and for HTML reports."""
