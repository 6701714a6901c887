import contextlib
import json
import os
import shutil
import sys
import threading
from pathlib import Path

import httpx
import pytest
from playing import ALL_RULES, TABLIC, label
from running import SAMPLES, start
from serving import served

import agents
import tablanette_env as te
from tablanette_play import match_file
from tablanette_play.catalog import AgentCatalog
from tablanette_play.live_match import LiveMatch
from tablanette_play.match_file import MatchChangedError, read_match
from tablanette_play.web import sessions
from tablanette_play.web.match_list import damaged_files, match_list
from tablanette_play.web.page_state import page_state
from tablanette_play.web.sessions import NoSessionError, SessionStore

SAMPLE = (SAMPLES / "format-1" / "match.json").read_bytes()
RECORDS = (SAMPLES / "format-1" / "arena" / "records.jsonl").read_bytes()
CATALOG = AgentCatalog([])


def changed(**keys):
    return json.dumps(json.loads(SAMPLE) | keys).encode()


def step(match):
    if match.deal.is_over:
        match.next_deal()
    elif match.deal.to_move == match.you:
        match.play(agents.load("greedy", seed=0).choose(match.view_of_mover()))
    else:
        match.advance()


def reopened(folder, name):
    return SessionStore(CATALOG, folder)[name].session


@contextlib.contextmanager
def client_of(address):
    assert address.startswith("http://127.0.0.1:")
    with httpx.Client(
        base_url=f"{address.rstrip('/')}/api", trust_env=False, timeout=300
    ) as client:
        yield client


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE,
        b"\xef\xbb\xbf" + json.dumps(json.loads(SAMPLE), indent=2).replace("\n", "\r\n").encode(),
    ],
    ids=["as written", "with a BOM and CRLF"],
)
def test_the_stored_sample_opens_and_goes_on(content, tmp_path):
    (tmp_path / "my match.json").write_bytes(content)
    match = reopened(tmp_path, "my match")
    assert match.rules == te.Rules.preset("tablanette", 3, two_of_clubs=2)
    assert (match.seat_names, match.deal_number, len(match.log)) == (
        ["You", "counter", "greedy"],
        3,
        8,
    )
    assert match.match.totals == (30, 52, 16)
    while not match.deal.is_over:
        step(match)
    records = agents.read_records(tmp_path / "my match.jsonl")
    assert [record.seats.index("You") for record in records] == [0, 2, 1]


@pytest.mark.parametrize("rules", ALL_RULES[::23], ids=label)
def test_a_match_opens_as_it_was_left(rules, tmp_path):
    match = LiveMatch.start(rules, ["random"] * (rules.players - 1), CATALOG, 1, tmp_path)
    for number in range(56):
        match.undo() if number == 20 else step(match)
        if number in (0, 20, 55) or match.deal.is_over:
            assert page_state(reopened(tmp_path, match.name)) == page_state(match)
    assert match.deal_number == 2 or match.is_over


def test_whenever_a_write_is_cut_short_the_moves_that_were_shown_are_kept(tmp_path, monkeypatch):
    match = LiveMatch.start(TABLIC, ["greedy"] * 2, CATALOG, 0, tmp_path / "live")
    for _ in range(46):
        match.advance()
    left_behind, replace = [], Path.replace

    def copy_folder(*_):
        copy = shutil.copytree(
            tmp_path / "live", tmp_path / str(len(left_behind)), ignore=lambda *_: [".lock"]
        )
        left_behind.append((copy, shown))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy_folder)
        patch.setattr(Path, "replace", lambda *paths: (replace(*paths), copy_folder()))
        for shown in (46, 47):  # noqa: B007
            match.advance()
    assert len(left_behind) == 6
    for folder, shown in left_behind:
        store = SessionStore(CATALOG, folder)
        assert [each["id"] for each in match_list(store, 20)["matches"]] == [match.name]
        assert damaged_files(store) == []
        again = reopened(folder, match.name)
        assert again.played.moves[:shown] == match.played.moves[:shown]
        while not again.deal.is_over:
            again.advance()
        (record,) = agents.read_records(again.file.records)
        assert record.moves == again.played.moves


@pytest.mark.slow
def test_a_killed_server_loses_no_move(tmp_path):
    new = {"rules": {"target": 10_000}, "agents": ["random", "random"]}
    with start("play.py", "--port", 0, "--no-browser", "--records", tmp_path) as server:
        try:
            address = next(word for word in server.stdout.readline().split() if "://" in word)
            with client_of(address) as client, pytest.raises(httpx.TransportError):
                state = client.post("/matches", json=new).json()
                while True:
                    if state["turn"] == 55:
                        threading.Timer(0.01, server.kill).start()
                    path = f"/matches/{state['id']}/{'next' if state['sheet'] else 'advance'}"
                    state = client.post(path, json={"turn": state["turn"]}).json()
        finally:
            server.kill()
    match = reopened(tmp_path, state["id"])
    assert match.turn - state["turn"] in (0, 1)  # one more may have been saved and not shown
    shown = tuple(te.Move(each["card"], each["captured"]) for each in state["log"])
    assert match.deals[state["deal"] - 1].moves[: len(shown)] == shown
    assert state["turn"] >= 55


DAMAGED = {
    "cut.json": (SAMPLE[:300], "cut off or damaged"),
    "empty.json": (b"", "cut off or damaged"),
    "deep.json": (b"[" * 100_000, "cut off or damaged"),
    "large.json": (SAMPLE + b" " * match_file.MAX_BYTES, "over the limit of 2,000,000 bytes"),
    "results.json": (b'{"format": "tablanette-study"}', "It is a tablanette-study"),
    "list.json": (b"[1]", "not a Tablanette match"),
    "newer.json": (changed(version=2), "Upgrade"),
    "no seed.json": (SAMPLE.replace(b'"seed": 7, ', b""), '"seed" is missing'),
    "no game.json": (changed(rules={}), 'its rules have no "game"'),
    "other seed.json": (changed(seed=8), "at move 1 of deal 1"),
    "no deals.json": (changed(deals=[]), '"deals" is not as this program writes it'),
    "gap.json": (changed(deals=[[], []]), "deal 2 cannot follow deal 1"),
    "agents.json": (changed(agents=[]), "do not fit 3 seats"),
    "name.json": (SAMPLE.replace(b"greedy", b"\\ud800"), '"agents" is not as'),
    "rule.json": (SAMPLE.replace(b'"leftovers"', b'"leftover"'), "Unknown house rule"),
    "photo.png": (b"\x89PNG", "neither a saved match nor a file of records"),
    "cut.jsonl": (RECORDS[:-200], "Deal 6: It is cut off"),
}


def test_damaged_and_foreign_files_are_named_and_the_rest_open(tmp_path):
    files = {name: content for name, (content, _) in DAMAGED.items()}
    files |= {
        "good.json": SAMPLE,
        "old.jsonl": b"\xef\xbb\xbf" + RECORDS.replace(b"\n", b"\r\n\r\n"),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "folder.json").mkdir()
    with served(CATALOG, tmp_path) as address, client_of(address) as client:
        listed = client.get("/matches").json()
        problems = {each["file"]: each["problem"] for each in client.get("/damaged").json()}
        assert problems.keys() == DAMAGED.keys()
        assert [name for name, (_, words) in DAMAGED.items() if words not in problems[name]] == []
        deals = {each["id"]: len(each["deals"]) for each in listed["matches"]}
        assert deals == {"good": 2, "old.jsonl": 6, "cut.jsonl": 5}
        for name, number in deals.items():
            assert client.get(f"/matches/{name}~{number}").json()["deal"] == number
            assert client.get(f"/matches/{name}~{number + 1}").status_code == 400
        assert "cut.json cannot be opened" in client.get("/matches/cut").json()["error"]
        assert client.post("/records?deal=2", content=SAMPLE).json()["deal"] == 2
        reordered = json.dumps(json.loads(SAMPLE), sort_keys=True)
        assert client.post("/records?deal=2", content=reordered).json()["deal"] == 2
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


def test_a_damaged_file_is_named_however_many_matches_are_newer(tmp_path):
    for number in range(22):
        (tmp_path / f"{number}.json").write_bytes(SAMPLE)
    store = SessionStore(CATALOG, tmp_path)
    assert damaged_files(store) == []
    (tmp_path / "0.json").write_bytes(SAMPLE[:300])
    os.utime(tmp_path / "0.json", (1e9, 1e9))
    assert [each["file"] for each in damaged_files(store)] == ["0.json"]
    assert not match_list(store, 21)["has_more"]


def test_a_stored_match_opens_with_a_target_that_the_form_refuses(tmp_path):
    rules = json.loads(SAMPLE)["rules"] | {"target": 1e308}
    (tmp_path / "long.json").write_bytes(changed(rules=rules))
    assert page_state(reopened(tmp_path, "long"))["target"] == 1e308


def test_the_latest_are_listed_first_and_a_name_cannot_leave_the_folder(tmp_path):
    (folder := tmp_path / "play").mkdir()
    for age, path in enumerate(
        [*(folder / f"{name}.json" for name in "bca"), tmp_path / "out.json"]
    ):
        path.write_bytes(SAMPLE)
        os.utime(path, (1e9, 1e9 - 10 * age))
    store = SessionStore(CATALOG, folder)
    for most, names, has_more in ((2, "bc", True), (3, "bca", False)):
        listed = match_list(store, most)
        assert ("".join(m["id"] for m in listed["matches"]), listed["has_more"]) == (
            names,
            has_more,
        )
    for name in ("../out", "..\\out", str(tmp_path / "out"), "../out~1"):
        with pytest.raises(NoSessionError):
            store[name]


@pytest.mark.parametrize("name", ["planted:Agent", str(SAMPLES / "format-1" / "run")])
def test_a_saved_match_loads_no_agent_that_was_not_offered(name, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("class Agent: ...", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(agents, "load", lambda *_, **__: pytest.fail("It loaded an agent."))
    (tmp_path / "match.json").write_bytes(changed(agents=[{"name": name, "version": None}] * 2))
    with served(CATALOG, tmp_path) as address, client_of(address) as client:
        (entry,) = client.get("/matches").json()["matches"]
        assert f"with {name} on its command line" in entry["obstacle"]
        turn = client.get("/matches/match").json()["turn"]
        refusal = client.post("/matches/match/advance", json={"turn": turn}).json()["error"]
        assert refusal == entry["obstacle"]
        why = client.post("/matches/match~1/explanation", json={"deal": 1, "move": 2}).json()
        assert f"start the table with {name}" in why["notes"][0]
        pair = {"deal": 1, "first": name, "second": "greedy"}
        assert client.get("/matches/match/disagreements", params=pair).status_code == 400
    assert "planted" not in sys.modules


def test_two_tables_on_one_folder_write_over_nothing(tmp_path):
    here, there = SessionStore(CATALOG, tmp_path), SessionStore(CATALOG, tmp_path)
    match = here.add(LiveMatch.start(TABLIC, ["random"] * 2, CATALOG, 0, tmp_path)).session
    for turn in range(3):
        state = there[match.name].update(turn, LiveMatch.advance)
    with pytest.raises(MatchChangedError):
        match.advance()
    assert here[match.name].state == state


def test_a_match_that_made_room_in_memory_comes_back(tmp_path, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_SESSIONS", 1)
    store = SessionStore(CATALOG, tmp_path)
    first = store.add(LiveMatch.start(TABLIC, ["greedy"] * 2, CATALOG, 0, tmp_path))
    state = first.update(0, LiveMatch.advance)
    store.add(LiveMatch.start(TABLIC, ["greedy"], CATALOG, 0, tmp_path))
    assert store[state["id"]] is not first
    assert store[state["id"]].state == state


def test_a_match_that_cannot_be_saved_goes_on_and_is_saved_once_it_can_be(tmp_path):
    (folder := tmp_path / "play").touch()
    match = LiveMatch.start(TABLIC, ["greedy"] * 2, CATALOG, 0, folder)
    for _ in range(50):
        step(match)
    assert f"was not saved in {folder}" in match.notice
    folder.unlink()
    step(match)
    assert match.notice is None
    assert read_match(match.file.path.read_bytes()).deals[1].moves == match.played.moves
    assert len(list(agents.read_records(match.file.records))) == 1


def test_an_agent_answers_alike_after_an_undo():
    match = LiveMatch.start(TABLIC, ["random"], CATALOG, 0, None)
    replies = set()
    for card in match.deal.hand(0)[:2] * 4:
        match.play(te.Move(card))
        match.advance()
        replies.add(match.played.moves)
        match.undo()
    assert len(replies) == 2
