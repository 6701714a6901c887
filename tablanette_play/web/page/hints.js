// The panel that ranks moves: a hint for a player, or for someone who watches, why an agent chose.

import { ask, matchPath } from "./api.js";
import { cardRow, moveChips, spokenMove } from "./cards.js";
import { $, html, named, percent, signed } from "./dom.js";
import { whenBack } from "./problems.js";

const panel = $("#hint");
let shown = null; // what the panel is for, or waits for; null while it is hidden
let asking = Promise.resolve();
let lastPick = null;

const keyOf = ({ card, captured }) => [card, ...captured.toSorted()].join(" ");
const judgeNote = (judge) => (judge === "solver"
  ? "the deal's final margin, with perfect play."
  : `the deal's expected margin, as ${judge} judges it.`);

function fill(title, position, items, notes) {
  panel.hidden = false;
  $("h2", panel).textContent = title;
  $(".position", panel).replaceChildren(...position);
  $("ol", panel).replaceChildren(...items.map((item) => html("li", {}, item)));
  $("ol", panel).scrollTop = 0;
  $(".notes", panel).replaceChildren(...notes.filter(Boolean).map((note) => html("p", { class: "note" }, note)));
}

// On a phone the panel is under the table. The page scrolls towards it, but never past the table.
function reveal() {
  const [{ top, bottom }, table] = [panel, $("#middle")].map((each) => each.getBoundingClientRect());
  if (top > table.bottom && getComputedStyle($("main")).position !== "sticky") {
    scrollBy(0, Math.min(Math.max(0, bottom - innerHeight), table.top));
  }
}

export function hideHint() {
  shown = null;
  panel.hidden = true;
}

function fail(title, error, mine) {
  if (shown !== mine) return;
  fill(title, [], [], [error.message]);
  whenBack(error, () => shown === mine && !$("li", panel) && hideHint());
}

export function framePick(pick) {
  lastPick = pick;
  for (const button of panel.querySelectorAll("li button")) {
    button.setAttribute("aria-pressed", button.dataset.move === keyOf(pick));
  }
}

export async function giveHint(request, onPick) {
  const mine = {};
  if (shown === null) fill("Hint", [], [], ["Judging your moves…"]);
  shown = mine;
  try {
    const { moves, judge } = await request;
    if (shown !== mine) return;
    if (!$("li", panel)) {
      fill("Hint", [], moves.map((option) =>
        html("button", { "data-move": keyOf(option), onclick: () => onPick(option) },
          moveChips(option),
          html("small", { class: option.sweep_risk ? "risk" : "" }, `sweep risk ${percent(option.sweep_risk)}`),
          html("b", {}, signed(option.value)),
          html("small", { class: "reasons" }, option.reasons.join("; ")))),
      [`The best first. A figure is ${judgeNote(judge)}`]);
    }
    framePick(lastPick);
    reveal();
    $("#spoken").textContent = `The best move: ${spokenMove(moves[0])}.`;
  } catch (error) {
    fail("Hint", error, mine);
  }
}

// While the panel is open, it goes with the moves.
export function followMove(state, number) {
  if (shown !== null && state.you === null && number > 0) explain(state, number, false, false);
}

// Requests go one after another, and one that has been overtaken is not sent.
export function explain(state, number, isMade = false, reveals = true) {
  const key = `${state.id} ${state.deal} ${number}`;
  const mine = { key, answer: shown?.key === key ? shown.answer : null };
  shown = mine;
  if (mine.answer === null) fill(`Move ${number}`, [], [], ["Judging the position…"]);
  asking = asking.then(async () => {
    try {
      if (shown !== mine) return;
      mine.answer ??= await ask(`${matchPath(state.id)}/explanation`, { deal: state.deal, move: number });
      if (shown !== mine) return;
      drawExplanation(state, mine.answer, isMade || number <= state.log.length);
      if (reveals) reveal();
    } catch (error) {
      fail(`Move ${number}`, error, mine);
    }
  });
}

function drawExplanation(state, { number, seat, hand, table, judge, moves, value, in_points: inPoints, notes }, isMade) {
  const [hasOwn, hasQ] = ["probability", "advantage"].map((key) => moves.some((option) => option[key] !== null));
  const unit = inPoints ? "points" : "its own units";
  const row = (option) => {
    const element = html("div", { class: `why${option.is_chosen ? " chosen" : ""}` },
      html("span", {}, moveChips(option), option.is_chosen && html("small", { class: "tag" }, isMade ? "played" : "next")),
      html("b", {}, hasOwn && percent(option.probability),
        option.advantage !== null && html("small", {}, `Q ${signed(option.advantage, inPoints ? 1 : 2)}`)),
      html("b", {}, signed(option.value)),
      (option.is_chosen || option === moves[0]) && html("small", { class: "reasons" }, option.reasons.join("; ")));
    element.style.setProperty("--share", option.probability ?? 0);
    return element;
  };
  fill(`Move ${number}`, [
    html("p", {}, html("b", {}, named(state.seats[seat].name)), isMade ? [" held ", cardRow(hand)] : " to play"),
    ...(isMade ? [html("p", {}, table.length > 0 && "Table: ", cardRow(table))] : []),
    ...(value === null ? [] : [html("p", { class: "value" }, "Its own value: ", html("b", {}, signed(value, inPoints ? 1 : 2)),
      inPoints ? " more points of margin" : ", in its own units")]),
    html("div", { class: "columns" }, ["", hasOwn ? "Probability" : "", "Judge"].map((text) => html("span", {}, text))),
  ], moves.toSorted((a, b) => b.is_chosen - a.is_chosen).map(row), [
    `The choice comes first, and then the judge's best. The judge's figure is ${judgeNote(judge)}`,
    value !== null && inPoints && "That counts the points already won, and the agent's own value does not.",
    hasQ && `Q: the agent's own value of the move less that of its best, in ${unit}.`,
    ...notes,
  ]);
}
