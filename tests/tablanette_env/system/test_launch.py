"""The commands beside another package called `agents`."""

import sys

import pytest

from tablanette_env.system.launch import launch


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder at the front of the path, with a command that says that it ran."""
    (tmp_path / "a_command.py").write_text("def main(): print('ran')", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "agents", raising=False)
    yield tmp_path
    sys.modules.pop("a_command", None)


def put(file, text=""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def install_sdk(site):
    put(site / "openai_agents-1.0.dist-info" / "METADATA", "Name: openai-agents\nVersion: 1.0\n")


@pytest.mark.parametrize("shares_our_folder", [False, True])
def test_the_sdk_in_our_place_is_explained(site, capsys, shares_our_folder):
    install_sdk(site)
    put(site / "agents" / "__init__.py", "raise RuntimeError('It must not be imported')")
    if shares_our_folder:
        put(site / "agents" / "arena" / "__init__.py")
    with pytest.raises(SystemExit, match="2"):
        launch("a_command")
    assert "pip uninstall openai-agents" in capsys.readouterr().err


def test_ours_in_the_sdks_place_runs_with_a_warning(site, capsys):
    launch("a_command")
    assert capsys.readouterr() == ("ran\n", "")
    install_sdk(site)
    launch("a_command")
    printed = capsys.readouterr()
    assert printed.out == "ran\n"
    assert printed.err.startswith("Warning: The OpenAI Agents SDK")


def test_a_users_own_module_is_named(site, capsys):
    put(site / "agents.py")
    with pytest.raises(SystemExit, match="2"):
        launch("a_command")
    assert f"{site / 'agents.py'} hides" in capsys.readouterr().err


def test_what_uninstalling_the_sdk_leaves_is_explained(site, capsys, monkeypatch):
    put(site / "agents" / "arena" / "__init__.py")
    monkeypatch.setattr(sys, "path", [str(site)])
    with pytest.raises(SystemExit, match="2"):
        launch("a_command")
    assert "--force-reinstall" in capsys.readouterr().err
