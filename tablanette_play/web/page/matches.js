// The lists of saved matches, to go on with or to review deal by deal.

import { link } from "./address.js";
import { ask } from "./api.js";
import { $, counted, html, named, showDialog } from "./dom.js";
import { showProblem } from "./problems.js";

const PAGE = 20; // matches
const MOST_UNFINISHED = 3; // under the form for a new match
const dialog = $("#matches");
let latest = null;

const scored = (pairs) => pairs.map(([name, points], side) =>
  [side > 0 && ", ", named(name), points !== undefined && [" (", html("b", {}, points), ")"]]);

function dealRows({ id, deals }) {
  return deals.map((sides, index) => html("li", {},
    html("span", {}, `Deal ${index + 1}: `, scored(sides)),
    link({ id: `${id}~${index + 1}`, review: index + 1 }, "Review"),
    link({ id: `${id}~${index + 1}`, move: 1 }, "Replay")));
}

function entry(match, listsDeals) {
  const { id, written, title, sides, totals, status, result, moves, obstacle, deals } = match;
  const when = written === null ? "Not saved"
    : new Date(1000 * written).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const progress = {
    records: named(id),
    over: "Over",
    unfinished: moves === null ? `After deal ${deals.length}` : `Deal ${deals.length + 1}, after ${counted(moves, "move")}`,
  }[status];
  const ontoggle = ({ target }) => $("ol", target).replaceChildren(...dealRows(match));
  return html("li", {},
    html("div", {}, result && html("p", { class: "result" }, named(result)), scored(sides.map((name, side) => [name, totals?.[side]])),
      html("p", { class: "note" }, title, " · ", progress, " · ", when)),
    link({ id: status === "records" ? `${id}~1` : id }, status === "unfinished" && !obstacle ? "Go on" : "Open"),
    obstacle && html("p", { class: "note problem" }, obstacle),
    listsDeals && deals.length > 0
      && html("details", { ontoggle }, html("summary", {}, counted(deals.length, "finished deal")), html("ol")));
}

async function load(most) {
  const mine = {};
  latest = mine;
  $(".summary", dialog).textContent = "Reading the folder…";
  try {
    const { matches, has_more: hasMore } = await ask(`matches?most=${most}`);
    if (latest !== mine) return;
    $(".summary", dialog).textContent = matches.length ? "" : "There is no match yet.";
    $(".matches", dialog).replaceChildren(...matches.map((match) => entry(match, true)));
    Object.assign($("#older"), { hidden: !hasMore, onclick: () => load(most + PAGE) });
    const damaged = await ask("damaged"); // apart, as it reads the whole folder
    $("#unreadable").replaceChildren(...damaged.map(({ file, problem }) =>
      html("li", {}, html("b", {}, named(file)), `: ${problem}`)));
  } catch (error) {
    if (latest === mine) showProblem($(".summary", dialog), error, () => load(most));
  }
}

export function openMatches() {
  for (const part of [".matches", "#unreadable", "form .problem"]) $(part, dialog).replaceChildren();
  $("#older").hidden = true;
  showDialog(dialog);
  load(PAGE);
}

// A failure is left for the full list to explain.
export async function listUnfinished() {
  $("#unfinished").hidden = true;
  const { matches } = await ask(`matches?most=${PAGE}`).catch(() => ({ matches: [] }));
  const open = matches.filter(({ status, obstacle }) => status === "unfinished" && !obstacle);
  $("#unfinished .matches").replaceChildren(...open.slice(0, MOST_UNFINISHED).map((match) => entry(match, false)));
  $("#unfinished").hidden = open.length === 0;
}

export function prepareMatches({ folder }) {
  for (const note of document.querySelectorAll(".folder")) {
    note.replaceChildren(...(folder === null
      ? ["Nothing is saved, as the table was started with --no-records. Matches last until it stops."]
      : ["Every move is saved in ", named(folder)]));
  }
}
