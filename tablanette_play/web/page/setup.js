// The form that starts a match or opens a record.

import { ask } from "./api.js";
import { $, html } from "./dom.js";

const HOUSE_RULES = ["target", "last_tabla", "must_capture", "two_of_clubs", "leftovers"];
const NEWLINE = 10;
const MOST_BYTES = 100_001; // of a line: one more than the server takes, so that it says why
const dialog = $("#setup");
const form = $("form", dialog);
const fields = form.elements;
let tables = [];

const table = () => tables.find(({ game, players }) =>
  game === fields.game.value && players === Number(fields.players.value));
const seats = () => [...form.querySelectorAll("#seats select")];
const setRules = (rules) => HOUSE_RULES.forEach((name) => { fields[name].value = rules[name]; });

function drawSeats() {
  const { agents, players } = table();
  const before = seats().map((select) => select.value);
  $("#seats").replaceChildren(...Array.from({ length: players }, (_, seat) => {
    const label = seat === 0 ? "Your seat" : players === 4 && seat === 2 ? "Partner" : "Opponent";
    const select = html("select", { name: `seat${seat}` },
      seat === 0 && html("option", { value: "" }, "You play"),
      agents.map((name) => html("option", { value: name }, seat ? name : `Watch ${name}`)));
    if (agents.includes(before[seat])) select.value = before[seat];
    return html("label", {}, label, select);
  }));
}

function chosenRules() {
  const rules = { game: fields.game.value, players: Number(fields.players.value) };
  for (const name of HOUSE_RULES) rules[name] = fields[name].value;
  return {
    ...rules,
    target: Number(rules.target),
    two_of_clubs: Number(rules.two_of_clubs),
    must_capture: rules.must_capture === "true",
  };
}

// Reads no further than the line, as an arena's file can be very large.
async function lineOf(file, wanted) {
  const reader = file.stream().getReader();
  let [number, start, offset] = [1, 0, 0];
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    for (let at = chunk.value.indexOf(NEWLINE); at >= 0; at = chunk.value.indexOf(NEWLINE, at + 1)) {
      const end = offset + at;
      const isBlank = end - start <= 1;
      if (!isBlank && number++ === wanted) {
        await reader.cancel();
        return file.slice(start, Math.min(end, start + MOST_BYTES));
      }
      start = end + 1;
    }
    offset += chunk.value.length;
  }
  const lines = number - (offset - start <= 1 ? 1 : 0);
  if (lines !== wanted) throw new Error(`Choose a deal that the file has: it holds ${lines}.`);
  return file.slice(start, start + MOST_BYTES);
}

async function openRecord() {
  const [file] = fields.file.files;
  if (!file) throw new Error("Choose a file of records, such as an arena's records.jsonl.");
  return ask("records", await lineOf(file, Number(fields.line.value) || 1));
}

export async function prepareSetup(onStart) {
  const options = await ask("options");
  tables = options.tables;
  fields.game.value = options.rules.game;
  fields.players.value = options.rules.players;
  setRules(options.rules);
  drawSeats();

  const start = async (request) => {
    try {
      const state = await request();
      dialog.close();
      onStart(state);
    } catch (error) {
      $(".problem", dialog).textContent = error.message;
    }
  };
  form.addEventListener("invalid", ({ target }) => { target.closest("details").open = true; }, true);
  fields.game.onchange = () => { setRules(table()); drawSeats(); };
  fields.players.onchange = drawSeats;
  $("#open-record").onclick = () => start(openRecord);
  form.onsubmit = (event) => {
    event.preventDefault();
    const agents = seats().map((select) => select.value).filter(Boolean);
    start(() => ask("matches", { rules: chosenRules(), agents }));
  };
}

export function openSetup(problem = "") {
  $(".problem", dialog).textContent = problem;
  if (!dialog.open) dialog.showModal();
}
