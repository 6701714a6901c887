// Builds elements. Text is only ever added as text, so no name can become markup.

export const $ = (selector, within = document) => within.querySelector(selector);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child !== null && child !== false));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Leaves alone the children that stay. One that is put back loses its focus, and a click under way.
export function keepChildren(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, place) => {
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
  });
}

// `options` are [value, text]. The same ones are left as they are, as the list may be open.
export function fillSelect(select, options) {
  const present = [...select.options].map(({ value, textContent }) => [value, textContent]);
  if (JSON.stringify(present) === JSON.stringify(options.map((pair) => pair.map(String)))) return;
  select.replaceChildren(...options.map(([value, text]) => html("option", { value }, text)));
}

// A name or a path, which may wrap between its parts
export const named = (text) =>
  html("span", { class: "name" }, text.split(/(?<=[-_/\\,:+])/).map((part) => [part, html("wbr")]));

export const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);

export function showDialog(dialog) {
  if (!dialog.open) dialog.showModal();
}

export function fillTable(table, headings, rows) {
  const cell = (content, index) =>
    index ? html("td", {}, content) : html("th", { scope: "row" }, content);
  table.replaceChildren(
    html("thead", {}, html("tr", {}, headings.map((text) => html("th", { scope: "col" }, text)))),
    html("tbody", {}, rows.map((row) => html("tr", {}, row.map(cell)))),
  );
}

export function signed(value, digits = 1) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) === 0 ? size : `${value < 0 ? "−" : "+"}${size}`;
}

export function percent(chance) {
  if (chance > 0 && chance < 0.005) return "<1%";
  return chance >= 0.995 && chance < 1 ? ">99%" : `${Math.round(100 * chance)}%`;
}

export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
