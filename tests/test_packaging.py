import re
import subprocess
import sys
import tomllib

import pytest
from running import ROOT


def test_the_lowest_constraints_are_the_lower_ends_of_the_ranges():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    ranges = "\n".join(project["dependencies"] + project["optional-dependencies"]["dev"])
    pins = (ROOT / "constraints-lowest.txt").read_text("utf-8")

    def versions(text, sign):
        found = re.findall(rf"^([\w-]+){sign}([\d.]+)", text, re.M)
        return {name: re.sub(r"(\.0)+$", "", version) for name, version in found}

    assert versions(pins, "==") == versions(ranges, ">=")


@pytest.mark.slow
def test_importing_agents_loads_no_slow_library():
    """Every worker of a tournament pays for the import."""
    code = "import sys, agents; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split()
    assert not {"torch", "matplotlib", "pandas", "scipy.optimize", "scipy.stats"} & set(loaded)
