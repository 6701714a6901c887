// Draws the seats, the table and the stock.

import { back, chip, face, moveChips, shownCard, spoken } from "./cards.js";
import { $, counted, html, keepChildren, named, numbers } from "./dom.js";

// By the number of players: where the others sit, from the one who plays after the near seat
const PLACES = { 2: ["top"], 3: ["left", "right"], 4: ["left", "top", "right"] };
const MOST_ROWS = 7;
const MOST_TAKEN = 4; // cards that are named at a seat
const buttons = new Map(); // by card, as a press must outlast a redrawing

function button(card, isPicked, canJoin, onclick) {
  if (!buttons.has(card)) buttons.set(card, html("button", { class: "card", "data-card": card }, face(card)));
  const element = Object.assign(buttons.get(card), { onclick });
  element.classList.toggle("can-join", canJoin);
  element.setAttribute("aria-label", spoken(card) + (canJoin ? ", can be taken" : ""));
  element.setAttribute("aria-pressed", isPicked);
  return element;
}

const cheer = (sweep) => sweep.replace(/^a (.)(.*)/, (_, first, rest) => `${first.toUpperCase()}${rest}!`);

function lastMove(move) {
  if (!move) return [];
  const isLong = move.captured.length > MOST_TAKEN;
  return [
    ...(isLong ? [chip(move.card), ` takes ${move.captured.length} cards`] : [moveChips(move)]),
    ...(move.sweep ? [" ", html("strong", {}, cheer(move.sweep))] : []),
  ];
}

function fillRow(element, cards) {
  keepChildren(element, cards);
  element.style.setProperty("--count", cards.length);
}

function drawSeat(element, state, number, cards, landing) {
  const { name, side, hand, cards: size } = state.seats[number];
  const isPartner = number !== state.person && side === state.seats[state.person]?.side;
  element.classList.toggle("to-move", state.to_move === number);
  $(".plate", element).replaceChildren(named(name),
    ...[isPartner && "partner", state.dealer === number && "dealer"].filter(Boolean).map((role) => html("small", {}, role)));
  $(".hand", element).setAttribute("aria-label", `${name}: ${counted(size, "card")}`);
  $(".hand", element).classList.toggle("open", hand !== null);
  fillRow($(".hand", element), cards);
  $(".last", element).replaceChildren(...lastMove([...state.log, landing].findLast((move) => move?.seat === number)));
  return element;
}

const emptySeat = (place) => html("div", { class: `seat ${place}` },
  html("div", { class: "plate" }), html("div", { class: "hand", role: "group" }), html("div", { class: "last" }));
$("#own").append(emptySeat("near"));

// It has a chip too, which a narrow seat shows in its place.
function openCard(card) {
  const element = shownCard(card);
  element.append(chip(card));
  return element;
}

function drawSeats(state, near, picking, landing) {
  const players = state.seats.length;
  const hands = state.seats.map(({ hand, cards }, number) => {
    const isLanding = landing?.seat === number;
    if (hand === null) return Array.from({ length: cards - isLanding }, back);
    return hand.filter((card) => card !== landing?.card).map((card) => (number === state.you
      ? button(card, card === picking.card, false, () => picking.pickCard(card))
      : openCard(card)));
  });
  $("#felt").dataset.players = players;
  drawSeat($("#own .seat"), state, near, hands[near], landing);
  $("#others").replaceChildren(...PLACES[players].map((place, later) => {
    const number = (near + later + 1) % players;
    return drawSeat(emptySeat(place), state, number, hands[number], landing);
  }));
}

// In CSS: the widest share of the table that each of its cards can have, in any number of rows
function shareOf(cards) {
  const inRows = (rows) => `min(var(--room-across) / ${Math.ceil(Math.max(1, cards) / rows)}, var(--room-down) / ${1.4 * rows})`;
  return `max(${numbers(MOST_ROWS).map(inRows)})`;
}

function drawTable(state, near, picking, landing) {
  const canJoin = picking.judged?.can_join ?? [];
  const cards = state.table.map((card) => (picking.isTurn
    ? button(card, picking.captured.includes(card), canJoin.includes(card), () => picking.toggle(card))
    : shownCard(card, landing?.captured.includes(card) ? "taken" : "")));
  if (landing) {
    cards.push($(`#table .landing[data-card="${landing.card}"]`)
      ?? shownCard(landing.card, `landing ${landing.seat === near ? "from-below" : "from-above"}`));
  }
  const table = $("#table");
  fillRow(table, cards);
  table.style.setProperty("--share", shareOf(cards.length));
  table.classList.toggle("choosing", picking.isTurn && picking.judged !== null);
  table.classList.toggle("pile", state.has_pile);
  table.setAttribute("aria-label", state.has_pile ? "The pile, from its bottom to its top" : "Table cards");
}

function drawStock({ stock, undealt, buried_jacks: jacks, bottom }) {
  const known = [...new Set([...jacks, bottom])].filter(Boolean);
  $("#stock").replaceChildren(stock || undealt ? back() : html("div", { class: "card gap" }), html("div", {},
    html("small", {}, stock ? `${stock} to come` : "last batch"),
    undealt > 0 && html("small", {}, `${undealt} never dealt`),
    known.length > 0 && html("small", {}, "dealer's: ", known.map(chip))));
}

// `landing` is a move whose cards have yet to leave. The person's seat is always the near one.
export function drawFelt(state, picking, landing) {
  const near = state.person ?? 0;
  drawSeats(state, near, picking, landing);
  drawTable(state, near, picking, landing);
  drawStock(state);
}

export const announceSweep = (sweep) => $("#banner").replaceChildren(html("span", {}, cheer(sweep)));

export const announceResult = (result) =>
  $("#banner").replaceChildren(...(result ? [html("span", { class: "result" }, result)] : []));
