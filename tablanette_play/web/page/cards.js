// Draws cards and names them.

import { html, svg } from "./dom.js";

export const SUITS = { S: "♠", H: "♥", D: "♦", C: "♣" };
const SUIT_NAMES = { S: "spades", H: "hearts", D: "diamonds", C: "clubs" };
const RANK_NAMES = { A: "ace", J: "jack", Q: "queen", K: "king" };

// Shapes, about the origin, 20 high
const PIPS = {
  D: "M0-10Q3.4-4.5 8 0Q3.4 4.5 0 10Q-3.4 4.5-8 0Q-3.4-4.5 0-10z",
  H: "M0 9.5C-3 4.5-9.5 1-9.5-4.2C-9.5-10.5-1.5-11 0-4.5C1.5-11 9.5-10.5 9.5-4.2C9.5 1 3 4.5 0 9.5z",
  S: "M0-10C3-5.5 9-2.5 9 2.2C9 7.5 2.6 8 1 4.2Q1.2 8 3.6 10H-3.6Q-1.2 8-1 4.2C-2.6 8-9 7.5-9 2.2C-9-2.5-3-5.5 0-10z",
  C: "M0-10A4.5 4.5 0 0 1 3.2-2.3A4.5 4.5 0 1 1 1 3.6Q1.2 8 3.6 10H-3.6Q-1.2 8-1 3.6A4.5 4.5 0 1 1-3.2-2.3A4.5 4.5 0 0 1 0-10z",
};
const HATS = {
  K: "M-15 9L-18-7L-8 0L0-12L8 0L18-7L15 9zM-1.2-19H1.2V-17H3.5V-15H1.2V-11H-1.2V-15H-3.5V-17H-1.2z",
  Q: "M-13 9L-19-4L-10 1L-10-9L-4-1L0-12L4-1L10-9L10 1L19-4L13 9zM0-17a2.5 2.5 0 1 0 .01 0z",
  J: "M-15 9Q-19-4-3-5Q5-19 19-16Q14-8 6-4Q18-1 15 9z",
};
const sides = (...rows) => rows.flatMap((y) => [[-1, y], [1, y]]);
const LAYOUTS = {
  2: [[0, -1], [0, 1]],
  3: [[0, -1], [0, 0], [0, 1]],
  4: sides(-1, 1),
  5: [...sides(-1, 1), [0, 0]],
  6: sides(-1, 0, 1),
  7: [...sides(-1, 0, 1), [0, -0.5]],
  8: [...sides(-1, 0, 1), [0, -0.5], [0, 0.5]],
  9: [...sides(-1, -1 / 3, 1 / 3, 1), [0, 0]],
  10: [...sides(-1, -1 / 3, 1 / 3, 1), [0, -2 / 3], [0, 2 / 3]],
};

const split = (card) => [card.slice(0, -1), card.slice(-1)];
export const colour = (card) => ("HD".includes(card.slice(-1)) ? "red" : "black");

export function spoken(card) {
  const [rank, suit] = split(card);
  return `${RANK_NAMES[rank] ?? rank} of ${SUIT_NAMES[suit]}`;
}

export const spokenMove = ({ card, captured }) =>
  `${spoken(card)} ${captured.length ? `takes ${captured.map(spoken).join(", ")}` : "trails"}`;

const shape = (d, x, y, scale, turned = false, style = null) =>
  svg("path", { d, class: style, transform: `translate(${x} ${y}) scale(${turned ? -scale : scale})` });

function middle(rank, pip) {
  if (rank === "A") return shape(pip, 0, 0, 2.3);
  if (rank in LAYOUTS) return LAYOUTS[rank].map(([x, y]) => shape(pip, 14 * x, 40 * y, 0.95, y > 0));
  return [
    svg("rect", { class: "frame", x: -25, y: -42, width: 50, height: 84, rx: 4 }),
    shape(HATS[rank], 0, -16, 1.05, false, "hat"),
    shape(pip, 0, 17, 1.5),
  ];
}

export function face(card) {
  const [rank, suit] = split(card);
  const corner = (transform) => svg("g", { transform },
    svg("text", { x: -37, y: -47, class: rank === "10" ? "narrow" : null }, rank),
    shape(PIPS[suit], -38, -37, 0.55));
  return svg("svg", { viewBox: "-50 -70 100 140", class: colour(card), "aria-hidden": "true" },
    corner(null), corner("rotate(180)"), middle(rank, PIPS[suit]));
}

export const shownCard = (card, classes = "") =>
  html("div", { class: `card ${classes}`, role: "img", "aria-label": spoken(card), "data-card": card }, face(card));

export const back = () => html("div", { class: "card back" });

export function chip(card) {
  const [rank, suit] = split(card);
  return html("span", { class: `chip ${colour(card)}`, role: "img", "aria-label": spoken(card) },
    `${rank}${SUITS[suit]}\ufe0e`);
}

export const moveChips = ({ card, captured }) =>
  html("span", { class: "move" }, chip(card), captured.length ? [" takes ", captured.map(chip)] : " trails");

export const cardRow = (cards) => (cards.length ? cards.map(chip) : "An empty table");
