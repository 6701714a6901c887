// The keyboard: arrows go from card to card, and a letter presses the button that names it.

import { $ } from "./dom.js";

const cardsIn = (selector) => [...document.querySelectorAll(`${selector} button.card`)];

function moveAmongHints(key) {
  const item = document.activeElement.closest("#hint li");
  const other = item?.[{ ArrowUp: "previousElementSibling", ArrowDown: "nextElementSibling" }[key]];
  other?.firstElementChild.focus();
  return Boolean(other);
}

function moveFocus(key) {
  if (moveAmongHints(key)) return true;
  const [hand, table] = [cardsIn("#own"), cardsIn("#table")];
  const row = table.includes(document.activeElement) ? table : hand;
  const place = row.indexOf(document.activeElement);
  const targets = {
    ArrowLeft: row.at(Math.max(place, 0) - 1),
    ArrowRight: row[(place + 1) % row.length],
    ArrowUp: table.find((card) => card.classList.contains("can-join")) ?? table[0],
    ArrowDown: hand.find((card) => card.getAttribute("aria-pressed") === "true") ?? hand[0],
  };
  targets[key]?.focus();
  return Boolean(targets[key]);
}

let isByKeys = false;
export const usesKeys = () => isByKeys;

export function listenToKeys(onEscape) {
  document.addEventListener("pointerdown", () => { isByKeys = false; });
  document.addEventListener("keydown", (event) => {
    isByKeys = true;
    const isPress = event.key === " " || event.key === "Enter";
    if (event.repeat && isPress && event.target.matches("button:not([data-repeats])")) event.preventDefault();
    const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select");
    if (isTaken || $("dialog[open]") || !$(".seated")) return;
    if (event.key === "Escape") onEscape();
    else if (moveFocus(event.key)) event.preventDefault();
    else if (/^[a-z]$/i.test(event.key) && !event.repeat) {
      $(`[aria-keyshortcuts="${event.key.toUpperCase()}"]:not([hidden])`)?.click();
    }
  });
}
