"""Installs the package in a clean virtual environment outside the checkout, and uses it there."""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = {"tablanette_env", "agents", "tablanette_play"}
MAX_MEGABYTES = 15  # of the wheel, which is mostly the champions' weights

LIST_FILES = "import importlib.metadata as m; print(*m.files('tablanette'), sep='\\n')"
IMPORT = "import sys, tablanette_env; sys.exit('torch' in sys.modules and 'It loaded torch.')"


class Environment:
    def __init__(self, folder: Path) -> None:
        venv.create(folder / "venv")
        self._folder = folder
        self.scripts = folder / "venv" / ("Scripts" if sys.platform == "win32" else "bin")

    def install(self, *arguments: str) -> None:
        pins = "--constraint", str(ROOT / "constraints.txt")
        pip("--python", str(self.scripts.parent), "install", "--no-compile", *pins, *arguments)

    def run(self, script: str, *arguments: str, fails: bool = False) -> str:
        """All that it prints."""
        done = subprocess.run(
            [self.scripts / script, *arguments],
            cwd=self._folder,
            env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        ending = f"{script} {' '.join(arguments)} ended with status {done.returncode}"
        require(bool(done.returncode) == fails, f"{ending}:\n{done.stdout}")
        return done.stdout


def pip(*arguments: str) -> None:
    status = subprocess.call([sys.executable, "-m", "pip", "--quiet", *arguments])
    require(status == 0, f"pip {' '.join(arguments)} failed.")


def require(condition: bool, problem: str) -> None:
    if not condition:
        sys.exit(f"The package check failed. {problem}")


def build_wheel(folder: Path) -> str:
    pip("wheel", "--no-deps", "--wheel-dir", str(folder), str(ROOT))
    wheel = next(folder.glob("*.whl"))
    megabytes = wheel.stat().st_size / 1e6
    require(megabytes < MAX_MEGABYTES, f"The wheel has {megabytes:.1f} MB, of {MAX_MEGABYTES}.")
    return str(wheel)


def check_contents(environment: Environment) -> None:
    files = environment.run("python", "-c", LIST_FILES).splitlines()
    tops = {file.partition("/")[0] for file in files} - {".."}  # that leads to the scripts
    tops = {top for top in tops if not top.endswith(".dist-info")}
    require(tops == PACKAGES, f"It installs {sorted(tops)}, not {sorted(PACKAGES)}.")
    for package in PACKAGES:
        require(f"{package}/py.typed" in files, f"{package} has no py.typed.")
    for config in (path.relative_to(ROOT).as_posix() for path in ROOT.glob("configs/**/*.yaml")):
        require(f"agents/{config}" in files, f"It lacks {config}.")
    for pattern in (
        "agents/players/shipped/champion-*/*",
        "agents/*/*.html",
        "tablanette_play/web/page/*",
    ):
        require(any(ROOT.glob(pattern)), f"The source has no {pattern}.")
        for file in (path.relative_to(ROOT).as_posix() for path in ROOT.glob(pattern)):
            require(file in files, f"It lacks {file}.")
    environment.run("tablanette-play", "--help")
    environment.run("tablanette-compile", "--help")
    environment.run("python", "-c", IMPORT)


def check_extras(environment: Environment) -> None:
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        for extra, *command in (
            ("pettingzoo", "python", "-c", "import tablanette_env.pettingzoo"),
            ("openspiel", "python", "-c", "import tablanette_env.openspiel"),
            ("cluster", "tablanette-evaluate", "--tournament", "--cluster", address),
            ("onnx", "tablanette-evaluate", "champion-net", "--export", "champion.onnx"),
        ):
            output = environment.run(*command, fails=True)
            require(f'pip install ".[{extra}]"' in output, f"It does not name {extra}:\n{output}")


def check_training(environment: Environment) -> None:
    short = "total_steps=8192", "validation.deals=10"
    output = environment.run("tablanette-train", "quick", *short, "--out", "run")
    require("Finished run" in output, f"The run did not finish:\n{output}")
    check_player(environment, "run")


def check_player(environment: Environment, player: str) -> None:
    print(environment.run("tablanette-evaluate", player, "greedy", "--deals", "4"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true", help="install the last commit by its URL")
    parser.add_argument("--torch-index", metavar="ADDRESS", help="for a CPU-only torch")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(1) as beside:
        environment = Environment(Path(name))
        if options.torch_index:
            environment.install("torch", "--index-url", options.torch_index)
        environment.install(f"git+{ROOT.as_uri()}" if options.git else build_wheel(Path(name)))
        training = beside.submit(check_training, environment)  # both mostly compile
        check_contents(environment)
        check_extras(environment)
        check_player(environment, "champion")
        training.result()
    print(f"The package works from {'a git URL' if options.git else 'its wheel'}.")


if __name__ == "__main__":
    main()
