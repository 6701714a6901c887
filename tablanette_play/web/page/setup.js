// The form that starts a match. It keeps what was chosen apart from what is merely the default, so
// a choice outlasts a table at which it cannot apply, and a reload.

import { ask } from "./api.js";
import { $, fillSelect, html, showDialog } from "./dom.js";
import { onSubmit } from "./forms.js";
import { listUnfinished } from "./matches.js";
import { showProblem } from "./problems.js";

const HOUSE_RULES = [
  "target", "last_tabla", "must_capture", "two_of_clubs", "leftovers", "show_bottom", "batch", "batches", "opening", "pack",
];
const BATCHES = {
  tablic: [1, 2, 3, 4, 5, 6].map((size) => [size, size === 1 ? "1 card in a batch" : `${size} cards in a batch`]),
  scopone: [[9, "9 cards, with 4 on the table"], [10, "10 cards"]],
};
const MOST_SEATS = 4;
const STORED = "tablanette-form-1";
const dialog = $("#setup");
const form = $("form", dialog);
const fields = form.elements;
let tables = [];
let labels = {}; // the agents' short names
let given = {}; // by the command line
let chosen = {}; // by the field's name
let explained = null; // the rules that "How to play" is for

const tableOf = (game, players) =>
  tables.find((each) => each.game === game && each.players === Number(players));
const table = () => tableOf(fields.game.value, fields.players.value);
const seats = () => [...form.querySelectorAll("#seats label:not([hidden]) select")];

function setField(name, fallback) {
  if (fields[name].value !== String(chosen[name] ?? fallback)) fields[name].value = chosen[name] ?? fallback;
  if (fields[name].selectedIndex < 0) fields[name].value = fallback;
}

const ownRules = () => HOUSE_RULES.filter((name) => name in table());
const gameName = () => fields.game.selectedOptions[0].text;

function draw() {
  setField("game", given.rules.game);
  const notes = [...drawPlayers(), ...drawHouseRules(), ...drawSeats()];
  $("#replaced").textContent = notes.join(" ");
  explainRules();
  try {
    localStorage.setItem(STORED, JSON.stringify({ given, chosen }));
  } catch { /* The browser stores nothing, so the form lasts as long as the page. */ }
}

// These three return a note for each choice that cannot apply.
function drawPlayers() {
  const counts = tables.filter((each) => each.game === fields.game.value).map((each) => each.players);
  const wanted = Number(chosen.players ?? given.rules.players);
  fillSelect(fields.players, counts.map((count) => [count, count === 4 ? "4, in pairs" : String(count)]));
  fields.players.value = counts.includes(wanted) ? wanted : counts[0];
  return counts.includes(wanted) || !chosen.players ? [] : [`${gameName()} is not for ${wanted} players.`];
}

function drawHouseRules() {
  const notes = [];
  fillSelect(fields.batch, BATCHES[fields.game.value] ?? []);
  for (const name of HOUSE_RULES) {
    const label = Object.assign(fields[name].closest("label"), { hidden: !(name in table()) });
    fields[name].disabled = label.hidden; // or a wrong value that cannot be seen would stop the form
    if (!label.hidden) setField(name, table()[name] ?? "");
    else if (name in chosen) notes.push(`“${label.firstChild.textContent.trim()}…” is no choice in ${gameName()}.`);
  }
  return notes;
}

function drawSeats() {
  const { agents, players } = table();
  const usual = tableOf(given.rules.game, given.rules.players).agents[0];
  const notes = new Set();
  [...$("#seats").children].forEach((label, seat) => {
    const select = $("select", label);
    label.hidden = seat >= players;
    label.firstChild.textContent = seat === 0 ? "Your seat" : players === 4 && seat === 2 ? "Partner" : "Opponent";
    const options = agents.map((name) => [name, seat ? labels[name] : `Watch ${labels[name]}`]);
    fillSelect(select, seat ? options : [["", "You play"], ...options]);
    const wanted = chosen[select.name] ?? (seat ? usual : "");
    select.value = wanted === "" || agents.includes(wanted) ? wanted : agents[0];
    if (select.value === wanted || label.hidden) return;
    const isOffered = tables.some((each) => each.agents.includes(wanted));
    const why = isOffered ? `cannot play ${gameName()} with ${players} players` : "was not named on the command line";
    notes.add(`${isOffered ? labels[wanted] : wanted} ${why}, so ${labels[agents[0]]} takes its place.`);
  });
  return notes;
}

function chosenRules() {
  const rules = { game: fields.game.value, players: Number(fields.players.value) };
  for (const name of ownRules()) {
    const { value, type } = fields[name];
    const usual = table()[name];
    const kind = usual !== null ? typeof usual : type === "number" ? "number" : "string";
    const isLeftEmpty = usual === null && value.trim() === "";
    rules[name] = isLeftEmpty ? null : { number: Number(value), boolean: value === "true", string: value }[kind];
  }
  return rules;
}

export function drawRules(element, { how_to_play: paragraphs }) {
  element.replaceChildren(...paragraphs.map(([heading, text]) => html("p", {}, html("b", {}, `${heading}. `), text)));
}

async function explainRules() {
  const rules = JSON.stringify(chosenRules());
  if (rules === explained) return;
  explained = rules;
  $("#in-force").textContent = "…";
  $(".rules", dialog).replaceChildren();
  try {
    const answer = await ask("rules", { rules: chosenRules() });
    if (rules !== explained) return;
    $("#in-force").textContent = answer.house_rules;
    drawRules($(".rules", dialog), answer);
  } catch (error) {
    if (rules !== explained) return;
    explained = null;
    showProblem($("#in-force"), error, explainRules);
  }
}

// What the command line says is a choice too, and where it has changed, the newer one.
function restore() {
  let stored = null;
  try {
    stored = JSON.parse(localStorage.getItem(STORED));
  } catch { /* as if nothing were stored */ }
  const differs = (part) => JSON.stringify(stored?.given?.[part]) !== JSON.stringify(given[part]);
  chosen = { ...stored?.chosen };
  const usual = tableOf(given.rules.game, given.rules.players);
  const hasNewAgents = differs("named") && given.named.length > 0;
  for (const name of Object.keys(chosen)) {
    if (name.startsWith("seat") ? hasNewAgents : differs("rules")) delete chosen[name];
  }
  if (hasNewAgents) for (const name of ["game", "players"]) delete chosen[name];
  for (const name of differs("rules") ? HOUSE_RULES : []) {
    if (given.rules[name] !== usual[name]) chosen[name] = String(given.rules[name]);
  }
}

export function prepareSetup(options, onStart) {
  ({ tables, labels } = options);
  given = { rules: options.rules, named: options.named };
  $("#seats").replaceChildren(...Array.from({ length: MOST_SEATS }, (_, seat) =>
    html("label", {}, "Seat", html("select", { name: `seat${seat}` }))));
  fillSelect(fields.game, Object.entries(options.games));
  restore();
  draw();
  form.addEventListener("invalid", ({ target }) => { target.closest("details").open = true; }, true);
  form.oninput = ({ target }) => {
    chosen[target.name] = target.value;
    draw();
  };
  $("#usual-rules").onclick = () => {
    for (const name of HOUSE_RULES) delete chosen[name];
    draw();
  };
  onSubmit(form, () => ask("matches", {
    rules: chosenRules(),
    agents: seats().map((select) => select.value).filter(Boolean),
  }), onStart);
}

export function openSetup() {
  $(".problem", dialog).replaceChildren();
  showDialog(dialog);
  listUnfinished();
}
