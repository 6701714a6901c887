// The address names what is on the page, so a reload keeps it and the browser's Back works.
// It is #MATCH, or #MATCH~2 for the replay of its deal 2. After a ? may come `review` with a deal
// and the review's choices, or `move` with the move to stand before, and `why`.

import { html } from "./dom.js";

let onChange = () => {};

function hashOf({ id, ...rest }) {
  const query = String(new URLSearchParams(rest));
  return `#${encodeURIComponent(id)}${query && `?${query}`}`;
}

export function readAddress() {
  const [name, query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query)), id: new URLSearchParams(`=${name}`).get("") };
}

export function pushAddress(address, note = null) {
  if (hashOf(address) !== location.hash) history.pushState(note, "", hashOf(address));
}

export const replaceAddress = (address, note = null) => history.replaceState(note, "", hashOf(address));

export function go(address, note = null) {
  pushAddress(address, note);
  onChange();
}

export function link(address, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(address);
  };
  return html("a", { href: hashOf(address), onclick }, children);
}

// A record from outside the folder is one deal, with no others to open.
export const dealOf = ({ id, source }, deal) => (source === null ? id : `${source}~${deal}`);

export function followAddress(route) {
  onChange = route;
  window.addEventListener("popstate", route);
  route();
}
