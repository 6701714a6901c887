// Draws the seats, the table and the stock.

import { back, chip, face, shownCard, spoken } from "./cards.js";
import { $, counted, html, keepChildren, named } from "./dom.js";

const buttons = new Map(); // by card, as a press must outlast a redrawing

function button(card, isPicked, canJoin, onclick) {
  if (!buttons.has(card)) buttons.set(card, html("button", { class: "card", "data-card": card }, face(card)));
  const element = Object.assign(buttons.get(card), { onclick });
  element.classList.toggle("can-join", canJoin);
  element.setAttribute("aria-label", spoken(card) + (canJoin ? ", can be taken" : ""));
  element.setAttribute("aria-pressed", isPicked);
  return element;
}

function drawSeat(element, state, number, cards) {
  const { name, side, cards: size } = state.seats[number];
  const isPartner = number !== state.person && side === state.seats[state.person]?.side;
  element.classList.toggle("to-move", state.to_move === number);
  $(".plate", element).replaceChildren(named(name),
    ...[isPartner && "partner", state.dealer === number && "dealer"].filter(Boolean).map((role) => html("small", {}, role)));
  $(".hand", element).setAttribute("aria-label", `${name}: ${counted(size, "card")}`);
  keepChildren($(".hand", element), cards);
  return element;
}

const emptySeat = () =>
  html("div", { class: "seat" }, html("div", { class: "plate" }), html("div", { class: "hand", role: "group" }));

// `landing` is a move whose cards have yet to leave. The person's seat is always the near one.
export function drawFelt(state, picking, landing) {
  const [near, players] = [state.person ?? 0, state.seats.length];
  const hands = state.seats.map(({ hand, cards }, number) => {
    const isLanding = landing?.seat === number;
    if (hand === null) return Array.from({ length: cards - isLanding }, back);
    return hand.filter((card) => card !== landing?.card).map((card) => (number === state.you
      ? button(card, card === picking.card, false, () => picking.pickCard(card))
      : shownCard(card)));
  });
  drawSeat($("#own .seat"), state, near, hands[near]);
  const others = hands.slice(1).map((_, later) => (near + later + 1) % players);
  $("#others").replaceChildren(...others.map((number) => drawSeat(emptySeat(), state, number, hands[number])));
  $("#others").dataset.seats = others.length;

  const canJoin = picking.judged?.can_join ?? [];
  const table = state.table.map((card) => (picking.isTurn
    ? button(card, picking.captured.includes(card), canJoin.includes(card), () => picking.toggle(card))
    : shownCard(card, landing?.captured.includes(card) ? "taken" : "")));
  if (landing) {
    table.push($(`#table .landing[data-card="${landing.card}"]`)
      ?? shownCard(landing.card, `landing ${landing.seat === near ? "from-below" : "from-above"}`));
  }
  keepChildren($("#table"), table);
  $("#table").classList.toggle("choosing", picking.isTurn && picking.judged !== null);
  $("#table").classList.toggle("crowded", table.length > 10 && !state.has_pile);
  $("#table").classList.toggle("pile", state.has_pile);
  $("#table").setAttribute("aria-label", state.has_pile ? "The pile, from its bottom to its top" : "Table cards");

  const known = [...new Set([...state.buried_jacks, state.bottom])].filter(Boolean);
  $("#stock").replaceChildren(html("div", {},
    state.stock ? back() : html("div", { class: "card gap" }),
    html("small", {}, state.stock ? `${state.stock} to come` : "last batch"),
    known.length > 0 && html("small", {}, "dealer's: ", known.map(chip))));
}

export function announce(sweep) {
  const text = sweep.replace(/^a /, "");
  $("#banner").replaceChildren(html("span", {}, `${text[0].toUpperCase()}${text.slice(1)}!`));
}
