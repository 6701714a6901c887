// The side panels and the score sheet.

import { RANKS, SUITS, colour, moveChips, spoken } from "./cards.js";
import { $, fillTable, html, percent, signed } from "./dom.js";

let believedSeat = null;

export function drawPanels(state) {
  const total = state.target === null ? [] : [`Match / ${state.target}`];
  fillTable($("#score"), [`Deal ${state.deal}`, "Cards", "Sweeps", "Points", ...total],
    state.sides.map((side) =>
      [side.name, side.cards, side.sweeps, side.points, ...total.map(() => side.total)]));
  $("#log ol").replaceChildren(...state.log.map((played) =>
    html("li", {}, html("span", { class: "who" }, state.seats[played.seat].name), moveChips(played),
      played.sweep && html("strong", {}, ` ${played.sweep}`))).reverse());
  drawUnseen(state);
}

function drawUnseen(state) {
  const beliefs = state.beliefs ?? [];
  const belief = beliefs.find(({ seat }) => seat === believedSeat) ?? beliefs[0];
  const highest = Math.max(0.4, ...Object.values(belief?.chances ?? {}));
  const cell = (card) => {
    if (!state.unseen.includes(card)) return html("span", { class: "gone", "aria-hidden": "true" });
    const chance = belief?.chances[card];
    const label = spoken(card) + (belief ? `, ${percent(chance)}` : "");
    const element = html("span", { class: colour(card), role: "listitem", "aria-label": label, title: label },
      html("b", {}, card.slice(0, -1)), `${SUITS[card.slice(-1)]}\ufe0e`,
      belief ? html("small", {}, Math.round(100 * chance)) : null);
    element.style.setProperty("--heat", belief ? chance / highest : 0);
    return element;
  };
  const whose = beliefs.length > 1
    ? html("select", {
      "aria-label": "Whose hand",
      onchange: (event) => {
        believedSeat = Number(event.target.value);
        drawUnseen(state);
        $("#unseen select").focus();
      },
    }, beliefs.map(({ seat }) =>
      html("option", { value: seat, selected: seat === belief.seat ? "" : null }, state.seats[seat].name)))
    : belief && state.seats[belief.seat].name;
  const viewer = state.you === null ? `As ${state.seats[state.viewer].name} sees it. ` : "";
  $("#unseen > div").replaceChildren(
    html("div", { class: "pack", role: "list" },
      Object.keys(SUITS).map((suit) => RANKS.map((rank) => cell(rank + suit)))),
    html("p", { class: "note" }, viewer,
      belief ? ["The champion's belief: the chance in % that a card is with ", whose, "."] : null,
      state.beliefs === null && "No champion is trained for this table, so there are no odds."));
}

// `onPick` is null where the moves cannot be played
export function drawHint(hint, onPick) {
  $("#hint").hidden = hint === null;
  if (hint === null) return;
  $("#hint ol").replaceChildren(...hint.moves.map((option) =>
    html("li", {}, html(onPick ? "button" : "div", { onclick: () => onPick?.(option) },
      moveChips(option),
      html("small", { class: option.sweep_risk ? "risk" : "" }, `sweep risk ${percent(option.sweep_risk)}`),
      html("b", {}, signed(option.value)),
      html("small", { class: "reasons" }, option.reasons.join("; "))))));
  $("#hint ol").scrollTop = 0;
  $("#hint .note").textContent = hint.judge === "solver"
    ? "The deal's final margin, with perfect play."
    : `The deal's expected margin, as ${hint.judge} judges it.`;
}

export function openSheet(state) {
  const { sides, rows, notes } = state.sheet;
  const isMatch = state.target !== null;
  $("#sheet h2").textContent = isMatch && state.is_over ? "The match is over" : `Score of deal ${state.deal}`;
  fillTable($("#sheet table"), ["", ...sides], rows.map(([label, points]) => [label, ...points]));
  $("#sheet .notes").replaceChildren(...notes.map((note) => html("p", {}, note)));
  $("#onward").textContent = state.is_over ? "New match" : "Next deal";
  if (!$("#sheet").open) $("#sheet").showModal();
}
