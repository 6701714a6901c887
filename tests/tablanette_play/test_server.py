import contextlib
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from marks import partly_slow
from playing import TABLES, TABLIC, label, side_by_side, trailed
from running import SAMPLES
from serving import served

import agents
import tablanette_env as te
from tablanette_play.catalog import AgentCatalog
from tablanette_play.command import main
from tablanette_play.live_match import LiveMatch
from tablanette_play.selection import explain_illegal_move, judge_selection
from tablanette_play.web import app, sessions, warm_up
from tablanette_play.web.page_state import page_state
from tablanette_play.web.server import listen

SEED = 987_654_321_000
RECORD = (SAMPLES / "format-1" / "arena" / "records.jsonl").read_bytes().splitlines()[0]


class Waiting:
    entered, released = threading.Event(), threading.Event()

    def choose(self, view):
        self.entered.set()
        assert self.released.wait(30)
        return view.legal_moves()[0]


class Cheating:
    def choose(self, view):
        return te.Move(view.unseen[0])


@pytest.fixture(scope="module")
def client():
    catalog = AgentCatalog([])
    catalog._agents |= {"waiting": Waiting(), "cheating": Cheating()}
    with (
        served(catalog, seed=SEED) as address,
        httpx.Client(base_url=f"{address}/api", trust_env=False, timeout=120) as client,
    ):
        yield client


class Page:
    def __init__(self, client, names=("greedy",), **rules):
        self.client = client
        self.state = client.post("/matches", json={"rules": rules, "agents": names}).json()
        self.path = f"/matches/{self.state['id']}"

    def post(self, verb, **body):
        response = self.client.post(f"{self.path}/{verb}", json={"turn": self.state["turn"]} | body)
        if "turn" in response.json():
            self.state = response.json()
        return response

    @property
    def hand(self):
        return self.state["seats"][0]["hand"]

    def step(self):
        if self.state["to_move"] == self.state["you"]:
            return self.post("move", card=self.hand[0])
        return self.post("advance")

    @contextlib.contextmanager
    def unchanged(self):
        before = self.client.get(self.path).json()
        yield
        assert self.client.get(self.path).json() == before


def refused(response, status, message):
    return response.status_code == status and message in response.json()["error"]


@pytest.mark.parametrize(
    "rules", partly_slow([TABLES[0], TABLES[1], TABLES[4]], quick=[2]), ids=label
)
def test_no_reply_depends_on_the_cards_that_the_player_cannot_see(rules, client, monkeypatch):
    matches = []

    class Noted(LiveMatch):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            matches.append(self)

    monkeypatch.setattr(app, "LiveMatch", Noted)
    page = Page(client, ["greedy"] * (rules.players - 1), game=rules.game, players=rules.players)
    (match,) = matches

    def replies(with_hint):
        hand, table = page.hand or ["AS"], page.state["table"]
        asked = [("selection", {"card": hand[0], "captured": table[:1]}), ("next", {})]
        asked += [("move", {"card": card}) for card in page.state["unseen"][:2]]
        asked += [("hint", {})] * with_hint + [("seek", {"moves": 0})]
        answers = [page.post(verb, **body).text for verb, body in asked]
        answers.append(client.get(f"{page.path}/review?deal=1&seat=1").text)
        peek = client.post(f"{page.path}/explanation", json={"deal": 1, "move": len(match.log) + 1})
        assert refused(peek, 400, "hidden while you play")
        assert refused(client.get(f"{page.path}~1"), 400, "not over")
        pair = "deal=1&first=greedy&second=counter"
        assert refused(client.get(f"{page.path}/disagreements?{pair}"), 400, "not over")
        return [*answers, json.dumps(page_state(match))]

    for number in range(48):
        if number % 5 == 0:
            real, before = match.deal, replies(number % 15 == 0)
            match.deal = real.view(0).sample_deal(number)
            assert replies(number % 15 == 0) == before
            match.deal = real
        assert page.step().status_code == 200
    assert page.state["sheet"]


def test_the_seed_is_told_only_when_the_match_is_over(client):
    page = Page(client, target=30)
    while not page.state["is_over"]:
        assert str(SEED)[:9] not in json.dumps(page.state)
        page.post("next") if page.state["sheet"] else page.step()
    assert f"seed was {str(SEED)[:9]}" in page.state["sheet"]["notes"][-1]
    with page.unchanged():
        assert refused(page.post("next"), 400, "match is over")
        assert refused(page.post("undo"), 400, "no move to take back")


def test_an_illegal_stale_or_doubled_move_changes_nothing(client):
    page = Page(client)
    card, table = page.hand[0], page.state["table"]
    with page.unchanged():
        assert refused(page.post("move", card=table[0]), 400, "holds")
        assert refused(
            page.post("move", card=card, captured=page.hand[1:]), 400, "not on the table"
        )
        assert refused(page.post("move", card="11X"), 400, "is not a card")
        assert refused(page.post("move", card=7), 400, "body.card")
        assert refused(page.post("move", card=card, turn=5), 409, "moved on")
        assert refused(page.post("advance"), 400, "your turn")
    with ThreadPoolExecutor(4) as threads:
        doubled = threads.map(lambda _: page.post("move", card=card, turn=0).status_code, range(4))
        assert sorted(doubled) == [200, 409, 409, 409]
    with page.unchanged():
        assert refused(page.post("move", card=page.hand[0]), 400, "not your turn")


def test_undo_goes_back_to_the_players_last_turn(client):
    page = Page(client, ["counter"] * 3, players=4)
    before = page.state
    for _ in range(4):
        page.step()
    assert page.post("undo").json() == before | {"turn": 5}


def test_a_long_think_blocks_neither_another_match_nor_a_reload(client):
    slow, other = Page(client, ["waiting"]), Page(client)
    slow.step()
    with ThreadPoolExecutor(1) as threads:
        thinking = threads.submit(slow.step)
        assert Waiting.entered.wait(30)
        assert [other.step().status_code, other.step().status_code] == [200, 200]
        assert client.get(slow.path).json()["turn"] == 1
        assert not thinking.done()
        Waiting.released.set()
        assert thinking.result().status_code == 200


def test_an_agents_illegal_move_gives_away_none_of_its_cards(client):
    page = Page(client, ["cheating"])
    page.step()
    with page.unchanged():
        message = "cheating failed to make a legal move. The terminal has the details."
        assert page.step().json() == {"error": message}


@pytest.mark.parametrize(
    ("rules", "names", "message"),
    [
        ({}, [str(SAMPLES / "format-1" / "run")], "Unknown agent"),
        ({}, ["agents.styles:MostCards"], "Unknown agent"),
        ({}, ["search,worlds=1000000"], "Unknown agent"),
        ({}, [], "Name 1"),
        ({"game": "xeri", "players": 3}, ["greedy"] * 2, "Xeri"),
        ({"target": -1}, ["greedy"], "target"),
        ({"target": 0.5}, ["greedy"], "whole number from 1 to 10,000"),
        ({"target": 1e308}, ["greedy"], "whole number from 1 to 10,000"),
        ({"cls": 1}, ["greedy"], "Unknown house rule"),
    ],
)
def test_only_what_is_offered_can_be_chosen(rules, names, message, client):
    assert refused(client.post("/matches", json={"rules": rules, "agents": names}), 400, message)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.invalid"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_other_hosts_and_origins_are_refused(headers, client):
    page = Page(client)
    with page.unchanged():
        move = {"turn": 0, "card": page.hand[0]}
        assert client.post(f"{page.path}/move", json=move, headers=headers).status_code == 403
        assert client.get(page.path, headers=headers).status_code == 403


def test_a_record_is_stepped_through_to_its_score(client):
    state = client.post("/records", content=b"\xef\xbb\xbf" + RECORD + b"\r\n").json()
    for turn in range(48):
        state = client.post(f"/matches/{state['id']}/advance", json={"turn": turn}).json()
    assert state["sheet"]["rows"][-1][1] == json.loads(RECORD)["scores"]
    assert client.post(f"/matches/{state['id']}/undo", json={"turn": 48}).json()["sheet"] is None


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        (RECORD[:200], 400, "cut off or damaged"),
        (b"[" * 50_000, 400, "cut off or damaged"),
        (RECORD.partition(b', "deck"')[0] + b"}", 400, 'cut off or damaged: "deck" is missing'),
        (RECORD.replace(b'"scores": [', b'"scores": [1'), 400, "replays to"),
        (RECORD.replace(b'"seats": ["', b'"seats": ["\\ud800'), 400, "seats"),
        (RECORD + b" " * 100_000, 413, "over the limit"),
    ],
    ids=range(6),
)
def test_a_damaged_or_oversized_record_is_refused(content, status, message, client):
    assert refused(client.post("/records", content=content), status, message)


def test_with_no_records_the_match_that_has_waited_longest_is_forgotten(client, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_SESSIONS", 2)
    held = sessions.SessionStore(AgentCatalog([]), None)

    def start():
        return held.add(LiveMatch.start(TABLIC, ["greedy"], held.catalog, 0, None)).session.name

    first, second = start(), start()
    assert held[first].session.name == first
    start()
    assert held[first].session.name == first
    with pytest.raises(sessions.NoSessionError):
        held[second]
    assert refused(client.get("/matches/none"), 404, "That match is gone")


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_the_table_answers_while_it_warms_up(client, quick_judge, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(warm_up, "page_state", lambda _: released.wait(60))
    thread = warm_up.start_warm_up(AgentCatalog([]))
    assert client.get("/progress").json()["is_warming_up"]
    assert Page(client).step().status_code == 200
    released.set()
    thread.join()
    assert not client.get("/progress").json()["is_warming_up"]


@pytest.mark.parametrize("name", ["", "/", "a/" * 45_000], ids=len)
def test_a_record_opens_whatever_its_names(name, client):
    record = json.dumps(json.loads(RECORD) | {"seats": [name, "runs/b/"]})
    seats = client.post("/records", content=record).json()["seats"]
    assert [seat["name"] for seat in seats] == [name, "b"]


def test_a_busy_port_is_explained(capsys):
    with listen(0) as busy, pytest.raises(SystemExit, match="2"):
        main(["--port", str(busy.getsockname()[1]), "--no-browser"])
    assert "is in use. Name another with --port" in capsys.readouterr().err


@pytest.mark.parametrize(
    "rules", [TABLIC, te.Rules.preset("tablanette", must_capture=True)], ids=label
)
def test_a_card_can_join_exactly_when_some_capture_has_it_too(rules):
    for deal, plain in itertools.islice(side_by_side(rules, 5), 48):
        view = deal.view(deal.to_move)
        card, picked = view.hand[0], view.table[:1]
        captures = [set(taken) for own, taken in plain.legal_moves() if own == card]
        for chosen in ((), picked):
            judged = judge_selection(view, te.Move(card, chosen))
            wider = [taken for taken in captures if taken > set(chosen)]
            assert set(judged.can_join) == set().union(*wider) - set(chosen)
            assert judged.is_legal == (set(chosen) in captures) == (not judged.remark)


def test_a_selection_is_judged_on_a_huge_table():
    view = trailed(TABLIC, 46).view(0)
    assert judge_selection(view, agents.load("greedy").choose(view)).is_legal


def test_a_pick_that_may_not_trail_is_told_so_in_a_players_words():
    rules = te.Rules.preset(must_capture=True)
    deal, trail = te.Deal.from_position(rules, ["KC 2S", "4S 3S"], "KH 5D"), te.Move("KC")
    remark = judge_selection(deal.view(0), trail).remark
    assert remark == "The K♣ must capture. Pick the cards to take."
    with pytest.raises(te.IllegalMoveError) as refusal:
        deal.play(trail)
    assert explain_illegal_move(trail, refusal.value).startswith("K♣ trails: K♣ has to capture")
