import re
import tomllib

from running import ROOT


def test_the_lowest_constraints_are_the_lower_ends_of_the_ranges():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    ranges = "\n".join(project["dependencies"] + project["optional-dependencies"]["dev"])
    pins = (ROOT / "constraints-lowest.txt").read_text("utf-8")

    def versions(text, sign):
        found = re.findall(rf"^([\w-]+){sign}([\d.]+)", text, re.M)
        return {name: re.sub(r"(\.0)+$", "", version) for name, version in found}

    assert versions(pins, "==") == versions(ranges, ">=")
