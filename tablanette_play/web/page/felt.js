// Draws the seats, the table and the stock.

import { back, chip, face, shownCard, spoken } from "./cards.js";
import { $, counted, html } from "./dom.js";

function button(card, isPicked, canJoin, onclick) {
  return html("button", {
    class: `card${canJoin ? " can-join" : ""}`,
    "data-card": card,
    "aria-label": spoken(card) + (canJoin ? ", can be taken" : ""),
    "aria-pressed": isPicked,
    onclick,
  }, face(card));
}

function seat(state, number, cards) {
  const { name, side, cards: size } = state.seats[number];
  const isPartner = number !== 0 && side === 0 && state.you === 0;
  return html("div", { class: `seat${state.to_move === number ? " to-move" : ""}` },
    html("div", { class: "plate" }, html("span", { class: "name" }, name),
      isPartner && html("small", {}, "partner"),
      state.dealer === number && html("small", {}, "dealer")),
    html("div", { class: "hand", role: "group", "aria-label": `${name}: ${counted(size, "card")}` }, cards));
}

// `picking` is null unless it is the player's turn. `landing` is a move whose cards have yet to leave.
export function drawFelt(state, picking, landing = null) {
  const focused = document.activeElement?.dataset?.card;
  const hands = state.seats.map(({ hand, cards }, number) => {
    const isLanding = landing?.seat === number;
    if (hand === null) return Array.from({ length: cards - isLanding }, back);
    return hand.filter((card) => card !== landing?.card).map((card) => (picking && number === state.you
      ? button(card, card === picking.card, false, () => picking.pickCard(card))
      : shownCard(card)));
  });
  $("#own").replaceChildren(seat(state, 0, hands[0]));
  $("#others").replaceChildren(...hands.slice(1).map((cards, n) => seat(state, n + 1, cards)));
  $("#others").dataset.seats = hands.length - 1;

  const table = state.table.map((card) => (picking
    ? button(card, picking.captured.includes(card), picking.canJoin.includes(card), () => picking.toggle(card))
    : shownCard(card, landing?.captured.includes(card) ? "taken" : "")));
  if (landing) table.push(shownCard(landing.card, `landing ${landing.seat ? "from-above" : "from-below"}`));
  $("#table").replaceChildren(...table);
  $("#table").classList.toggle("choosing", Boolean(picking?.card));
  $("#table").classList.toggle("crowded", table.length > 10);

  $("#stock").replaceChildren(html("div", {},
    state.stock ? back() : html("div", { class: "card gap" }),
    html("small", {}, state.stock ? `${state.stock} to come` : "last batch"),
    state.buried_jacks.length > 0 && html("small", {}, "dealer's: ", state.buried_jacks.map(chip))));
  if (focused) $(`button[data-card="${focused}"]`)?.focus();
}

export function announce(sweep) {
  const text = sweep.replace(/^a /, "");
  $("#banner").replaceChildren(html("span", {}, `${text[0].toUpperCase()}${text.slice(1)}!`));
}
