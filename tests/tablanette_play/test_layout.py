"""Every table on every screen, in Chromium and Firefox. Nothing is ever scrolled to."""

import json

import pytest
from playing import EVERY_TABLE, TABLIC, label
from serving import served

import tablanette_env as te
from tablanette_play.catalog import AgentCatalog
from tablanette_play.live_match import LiveMatch

pytestmark = pytest.mark.slow

CATALOG = AgentCatalog([])
SCREENS = [(360, 640), (1280, 800), (1920, 950)]
OTHER_SCREENS = [(320, 568), (740, 360), (768, 1024), (1024, 600)]
SCOPONE = te.Rules.preset("scopone")
GAMES = [
    TABLIC,
    te.Rules.preset("tablanette", 3, show_bottom=True),
    te.Rules.preset("xeri", 4),
    te.Rules.preset("scopa", 4),
    SCOPONE,
]
SETTLED = """new Promise((resolve, reject) => {
    const end = Date.now() + 100_000;
    const look = () => {
        const isBusy = (document.body.dataset.turn ?? "busy") === "busy"
            || document.querySelector("#status").textContent === "Checking…";
        if (!isBusy) resolve(document.body.dataset.turn);
        else if (Date.now() > end) reject(new Error("The page stays busy."));
        else requestAnimationFrame(look);
    };
    look();
})"""
# A card is pressed near its index, as its neighbour may lie on the rest of it.
SPOT = """(element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x + width / (element.matches(".card") ? 7 : 2), y + height / 2];
}"""
FAULTS = """(spot) => {
    const all = (selector) => [...document.querySelectorAll(selector)]
        .filter((each) => each.getBoundingClientRect().width > 0);
    const box = (element) => element.getBoundingClientRect();
    const name = (element) => element.dataset.card || element.id || element.className;
    const screen = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
    const isIn = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1
        && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    const felt = box(document.querySelector("#felt"));
    const parts = all(".seat, #table .card, #stock > *, #words, #controls button");
    const isStacked = (a, b) => a.closest(".pile") && b.closest(".pile");
    return [
        document.documentElement.scrollWidth > innerWidth && "the page is too wide",
        scrollY > 0 && "the page has scrolled",
        ...all("#felt, nav button").map((e) => !isIn(box(e), screen) && `${name(e)} is off screen`),
        ...all("#felt :is(.card, .chip, .plate, button)")
            .map((e) => !isIn(box(e), felt) && `${name(e)} is off the felt`),
        ...all("#felt button, #own .card").map((e) =>
            !e.contains(document.elementFromPoint(...spot(e))) && `${name(e)} is covered`),
        ...all("#controls button")
            .map((e) => e.scrollWidth > e.clientWidth && `${name(e)} is cut`),
        ...all("#own .card, #table .card").map((e) => box(e).width < 20 && `${name(e)} is tiny`),
        ...parts.flatMap((a, n) => parts.slice(0, n).map((b) =>
            !isStacked(a, b) && meet(box(a), box(b)) && `${name(a)} meets ${name(b)}`)),
    ].filter(Boolean);
}"""
SEATS = """[...document.querySelectorAll("#own .seat, #others .seat")].map((seat) => {
    const { x, y, width } = seat.getBoundingClientRect();
    const last = [...seat.querySelectorAll(".last .chip")].map((chip) => chip.textContent);
    return { name: seat.querySelector(".name").textContent, x: x + width / 2, y, last };
})"""


class Screen:
    def __init__(self, tab, address, folder):
        self.tab = tab
        self._address = address
        self._folder = folder

    def start(self, rules, watches=False):
        names = ["greedy"] * (rules.players - (not watches))
        return LiveMatch.start(rules, names, CATALOG, 5, self._folder)

    def show(self, match):
        self.tab.goto(f"{self._address}/?{match.name}#{match.name}")
        self.tab.evaluate(SETTLED)
        self.tab.evaluate("(wait => { window.setTimeout = (f) => wait(f); })(setTimeout)")

    def resize(self, width, height):
        self.tab.set_viewport_size({"width": width, "height": height})

    def faults(self):
        return self.tab.evaluate(f"({FAULTS})({SPOT})")

    def press(self, selector):
        element = f"document.querySelector({json.dumps(selector)})"
        self.tab.mouse.click(*self.tab.evaluate(f"({SPOT})({element})"))
        return self.tab.evaluate(SETTLED)

    def cards(self, place):
        found = f"[...document.querySelectorAll('{place} .card')]"
        return self.tab.evaluate(f"{found}.map(card => card.dataset.card)")


@pytest.fixture
def screen(request, tmp_path):
    tab = request.getfixturevalue(getattr(request, "param", "chromium"))
    with served(CATALOG, tmp_path) as address:
        yield Screen(tab, address, tmp_path)
        tab.goto("about:blank")


def check_seats(screen, match):
    seats = {seat["name"]: seat for seat in screen.tab.evaluate(SEATS)}
    own, *others = (seats[name] for name in match.seat_names)
    assert all(other["y"] < own["y"] for other in others)
    if len(others) == 3:
        left, partner, right = others
        assert left["x"] < partner["x"] < right["x"]
        assert partner["x"] == pytest.approx((left["x"] + right["x"]) / 2, abs=2)
        assert partner["y"] <= min(left["y"], right["y"])
    return [own, *others]


def play_a_batch(screen, rules):
    screen.show(match := screen.start(rules))
    for card in match.deal.hand(0):
        assert screen.faults() == [], label(rules)
        captures = rules.captures(card, screen.cards("#table"))
        screen.press(f"#own [data-card='{card}']")
        for taken in next(captures, ()):
            screen.press(f"#table [data-card='{taken}']")
        assert screen.faults() == [], label(rules)
        turn = screen.press("#play")
        assert card not in screen.cards("#own")
        seats = check_seats(screen, match)
        assert seats[0]["last"][0].startswith(card.rank)
        assert all(seat["last"] for seat in seats)
    assert turn == ("over" if rules.game == "scopone" else "yours")


@pytest.mark.parametrize("size", SCREENS, ids=str)
@pytest.mark.parametrize("screen", ["chromium", "firefox"], indirect=True)
def test_a_batch_of_every_game_is_played_with_the_hand_and_buttons_in_view(screen, size):
    screen.resize(*size)
    for rules in GAMES:
        play_a_batch(screen, rules)


@pytest.mark.parametrize("watches", [False, True], ids=["playing", "watching"])
@pytest.mark.parametrize("screen", ["chromium", "firefox"], indirect=True)
def test_every_table_fits_every_screen(screen, watches):
    for rules in EVERY_TABLE:
        match = screen.start(rules, watches)
        for _ in range(rules.players):
            is_yours = match.deal.to_move == match.you
            match.play(match.deal.legal_moves()[-1]) if is_yours else match.advance()
        screen.show(match)
        for size in SCREENS + OTHER_SCREENS:
            screen.resize(*size)
            assert screen.faults() == [], (label(rules), size)
            check_seats(screen, match)


def test_the_largest_hand_and_a_crowded_table_fit(screen):
    crowded = screen.start(TABLIC)
    while len(crowded.deal.table) < 30:
        crowded.you = crowded.deal.to_move  # so that both seats trail
        crowded.play(te.Move(crowded.deal.hand(crowded.you)[0]))
    for match in screen.start(SCOPONE), crowded:
        screen.show(match)
        for size in SCREENS + OTHER_SCREENS:
            screen.resize(*size)
            assert screen.faults() == [], (label(match.rules), size)
            check_seats(screen, match)
