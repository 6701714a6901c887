// The side panels and the score sheet.

import { SUITS, colour, moveChips, spoken } from "./cards.js";
import { $, fillSelect, fillTable, html, named, numbers, percent, showDialog } from "./dom.js";

let believedSeat = null;
let dealsListed = null;

export const chosenDeal = () => Number($("#past select").value);

export function drawPanels(state) {
  $("#title").textContent = state.title;
  $("#notice").textContent = state.notice ?? "";
  const total = state.target === null ? [] : [`Match / ${state.target}`];
  fillTable($("#score"), [`Deal ${state.deal}`, "Cards", "Sweeps", "Points", ...total],
    state.sides.map((side) =>
      [named(side.name), side.cards, side.sweeps, side.points, ...total.map(() => side.total)]));
  $("#log ol").replaceChildren(...state.log.map((played) =>
    html("li", {}, named(state.seats[played.seat].name),
      html("span", {}, moveChips(played), played.sweep && html("strong", {}, ` ${played.sweep}`)))).reverse());
  drawPastDeals(state);
  drawUnseen(state);
}

function drawPastDeals({ id, source, deal, target, finished_deals: finished, source_is_match: isOfMatch }) {
  const deals = source === null ? [deal] : numbers(finished);
  $("#past").hidden = deals.length === 0;
  $("#to-match").hidden = target !== null || !isOfMatch;
  if (dealsListed === `${id} ${finished}`) return;
  dealsListed = `${id} ${finished}`;
  fillSelect($("#past select"), deals.map((number) => [number, `Deal ${number}`]));
  $("#past select").value = Math.min(deal, deals.at(-1));
}

function drawUnseen(state) {
  const beliefs = state.beliefs ?? [];
  const belief = beliefs.find(({ seat }) => seat === believedSeat) ?? beliefs[0];
  const highest = Math.max(0.4, ...Object.values(belief?.chances ?? {}));
  const cell = (card) => {
    if (!state.unseen.includes(card)) return html("span", { class: "gone", "aria-hidden": "true" });
    const chance = belief?.chances[card];
    const label = spoken(card) + (belief ? `, ${percent(chance)}` : "");
    const element = html("span", { class: colour(card), role: "listitem", "aria-label": label },
      html("b", {}, card.slice(0, -1)), `${SUITS[card.slice(-1)]}\ufe0e`,
      belief ? html("small", {}, Math.round(100 * chance)) : null);
    element.style.setProperty("--heat", belief ? chance / highest : 0);
    return element;
  };
  const suits = Object.keys(SUITS).filter((suit) => state.suits.includes(suit));
  $("#unseen .pack").style.setProperty("--ranks", state.ranks.length);
  $("#unseen .pack").replaceChildren(...suits.flatMap((suit) => state.ranks.map((rank) => cell(rank + suit))));

  const who = (seat) => (seat === state.person ? "you" : state.seats[seat].name);
  const whose = Object.assign($("#unseen select"), { hidden: beliefs.length < 2 });
  fillSelect(whose, beliefs.map(({ seat }) => [seat, who(seat)]));
  whose.value = belief?.seat;
  whose.onchange = () => {
    believedSeat = Number(whose.value);
    drawUnseen(state);
  };
  $("#unseen .note span").textContent = [
    state.you === null && (state.viewer === state.person ? "As you saw it. " : `As ${who(state.viewer)} sees it. `),
    belief && `As ${state.judge} believes: the chance in % that a card is with ${whose.hidden ? `${who(belief.seat)}.` : ""}`,
    state.beliefs === null && `There are no odds, as the judge, ${state.judge}, has no belief network.`,
  ].filter(Boolean).join("");
}

export function openSheet(state) {
  const { sides, rows, notes, result } = state.sheet;
  const isMatch = state.target !== null;
  $("#sheet h2").textContent = result ?? `Score of deal ${state.deal}`;
  $("#sheet h2").classList.toggle("result", result !== null);
  fillTable($("#sheet table"), ["", ...sides.map(named)], rows.map(([label, points, counts]) =>
    [label, ...points.map((each, side) => [each, counts.length > 0 && html("small", {}, counts[side])])]));
  rows.forEach(([, , , isTotal], place) => $("#sheet tbody").rows[place].classList.toggle("total", isTotal));
  $("#sheet .notes").replaceChildren(...notes.map((note) => html("p", {}, note)));
  $("#sheet .notice").textContent = state.notice ?? "";
  $("#sheet .saved").replaceChildren(...(state.saved_in ? ["Saved in ", named(state.saved_in)] : []));
  const hasNext = isMatch ? !state.is_over : state.deal < state.finished_deals;
  $("#onward").textContent = hasNext ? "Next deal" : isMatch ? "New match" : "Matches";
  if (!$("dialog[open]")) showDialog($("#sheet"));
}
