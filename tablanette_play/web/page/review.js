// The review of a finished deal: a player's moves beside the best, or where two agents disagree.

import { dealOf, link, readAddress, replaceAddress } from "./address.js";
import { ask, matchPath } from "./api.js";
import { chip, moveChips } from "./cards.js";
import { SMALLEST_LOSS, chart } from "./chart.js";
import { $, counted, fillSelect, fillTable, html, named, numbers, percent, showDialog, signed } from "./dom.js";
import { showProblem } from "./problems.js";

const MOST_DISAGREEMENTS = 50;
const CHOICES = ["kind", "player", "first", "second"];
const dialog = $("#review");
const fields = $("form", dialog).elements;
const summary = $(".summary", dialog);
const answers = new Map(); // by path: a finished deal does not change
let wanted = {}; // those of the choices that have been made for this match
let source = null;
let latest = null;

async function askOnce(path) {
  if (!answers.has(path)) answers.set(path, await ask(path));
  return answers.get(path);
}

const matchOf = (state) => state?.source ?? state?.id;

export function openReview(state, address) {
  if (matchOf(state) !== matchOf(source)) wanted = {};
  source = state;
  for (const name of CHOICES) if (name in address) wanted[name] = address[name];
  fields.kind.value = wanted.kind === "disagreements" ? wanted.kind : "moves";
  showDialog(dialog);
  showDeal(address.review);
}

function showDeal(deal) {
  fillDeals(deal);
  replaceAddress({ id: source.id, review: fields.deal.value || deal, ...wanted }, history.state);
  load();
}

const allDeals = () => (source.source === null ? [source.deal] : numbers(source.finished_deals));

function fillDeals(deal) {
  const deals = allDeals().map((number) => [number, `Deal ${number}`]);
  const offersAll = fields.kind.value === "disagreements" && deals.length > 1;
  fillSelect(fields.deal, offersAll ? [...deals, ["all", "All deals"]] : deals);
  fields.deal.value = deal;
  if (fields.deal.value === "") fields.deal.value = allDeals().at(-1);
}

$("form", dialog).onchange = ({ target }) => {
  if (CHOICES.includes(target.name)) wanted[target.name] = target.value;
  showDeal(fields.deal.value);
};

dialog.onclose = () => {
  if (dialog.open) return;
  latest = null;
  const { id, review } = readAddress();
  if (!review || id !== source.id) return;
  if (history.state === null) replaceAddress({ id });
  else history.back();
};

function choose(select, options, ...defaults) {
  const names = options.map(([name]) => name);
  fillSelect(select, options);
  select.value = [wanted[select.name], ...defaults, ...names].find((name) => names.includes(name));
}

async function load() {
  const mine = {};
  latest = mine;
  const compares = fields.kind.value === "disagreements";
  for (const name of ["player", "first", "second"]) {
    fields[name].parentElement.hidden = compares === (name === "player");
  }
  for (const part of ["figure", "table"]) $(part, dialog).replaceChildren();
  summary.textContent = "Judging each move…";
  const deals = fields.deal.value === "all" ? allDeals() : [Number(fields.deal.value)];
  const fetched = async (deal, rest = "") => {
    const answer = await askOnce(matchPath(dealOf(source, deal)) + rest);
    if (latest !== mine) throw new Error("Something else is wanted by now.");
    return answer;
  };
  try {
    if (!(deals[0] > 0)) throw new Error("No deal is over yet.");
    await (compares ? drawDisagreements(deals, fetched) : drawMoves(deals[0], fetched));
  } catch (error) {
    if (latest === mine) showProblem(summary, error, load);
  }
}

const label = (text) => html("small", { class: "label" }, text);

function firstCells(deal, { number, table, hand }, text = number) {
  const where = link({ id: dealOf(source, deal), move: number, why: "" }, text);
  where.setAttribute("aria-label", `Show move ${number} of deal ${deal} on the table`);
  const cards = (place, row) => html("div", { class: "cards" }, html("small", {}, place), html("span", {}, row));
  return [[label("Move"), where], [cards("Table", table.length ? table.map(chip) : "empty"), cards("Hand", hand.map(chip))]];
}

async function drawMoves(deal, fetched) {
  const { seats, person, judge, deal_length: moves } = await fetched(deal);
  const names = seats.map(({ name }) => name);
  choose(fields.player, names.map((name) => [name, name]), names[person]);
  const verdicts = await fetched(deal, `/review?deal=${deal}&seat=${fields.player.selectedIndex}`);
  const total = verdicts.reduce((sum, { lost }) => sum + lost, 0);
  const player = fields.player.selectedIndex === person ? "you" : fields.player.value;
  summary.replaceChildren(html("b", {}, named(fields.player.value), ` lost ${total.toFixed(1)} points`),
    ` in ${verdicts.length} moves, as ${judge} judges them from what ${player} could see. A move's number shows it on the table.`);
  const figure = $("figure", dialog);
  figure.replaceChildren(chart(verdicts, Math.max(280, figure.clientWidth), moves),
    html("figcaption", { class: "note" }, "The expected margin after each move. A red bar is what the move lost."));
  const valued = (heading, option) => [label(heading), moveChips(option), " ", html("b", {}, signed(option.value)),
    html("small", { class: "reasons" }, option.reasons.join("; "))];
  fillTable($("table", dialog), ["Move", "Table and hand", "Played", "Best", "Lost"], verdicts.map((verdict) => [
    ...firstCells(deal, verdict), valued("Played", verdict.played),
    ...(verdict.lost < SMALLEST_LOSS
      ? [[label("Best"), html("span", { class: "fine", role: "img", "aria-label": "as good" }, "✓")], ""]
      : [valued("Best", verdict.best), [label("Lost"), html("b", { class: "risk" }, verdict.lost.toFixed(1))]]),
  ]));
}

async function drawDisagreements(deals, fetched) {
  const { seats, agents, judge } = await fetched(deals[0]);
  const seated = seats.map(({ agent }) => agent);
  choose(fields.first, agents, ...seated);
  choose(fields.second, agents, ...[...seated, ...agents.map(([name]) => name)].filter((name) => name !== fields.first.value));
  const [first, second] = [fields.first.value, fields.second.value];
  if (first === second) throw new Error("Choose two different agents.");
  const found = [];
  for (const deal of deals) {
    summary.textContent = `Asking both at every move of deal ${deal}…`;
    const rows = await fetched(deal, `/disagreements?${new URLSearchParams({ deal, first, second })}`);
    found.push(...rows.map((row) => ({ ...row, deal })));
  }
  const shown = found.toSorted((a, b) => b.gap - a.gap).slice(0, MOST_DISAGREEMENTS);
  summary.textContent = found.length === 0 ? "They choose alike at every move."
    : `They choose differently at ${counted(found.length, "move")}. Here ${shown.length < found.length ? `are the ${shown.length}` : "come first those"} `
      + `with most points between their choices, as ${judge} judges them.`;
  if (found.length === 0) return;
  const labels = [fields.first, fields.second].map((select) => select.selectedOptions[0].text);
  const chance = (whose, probability) => probability !== null && html("small", {}, `${whose} probability: ${percent(probability)}`);
  const choice = (option, own) => [label(named(labels[own])), moveChips(option), " ", html("b", {}, signed(option.value)),
    chance("Its", option.probabilities[own]), chance("The other's", option.probabilities[1 - own])];
  fillTable($("table", dialog), ["Move", "Table and hand", ...labels.map(named), "Gap"], shown.map((row) => [
    ...firstCells(row.deal, row, deals.length > 1 ? `${row.number}, deal\u00a0${row.deal}` : row.number),
    ...row.choices.map(choice), [label("Gap"), html("b", { class: "risk" }, row.gap.toFixed(1))],
  ]));
}
