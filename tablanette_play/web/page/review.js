// The review of a finished deal: each move beside the best, and a chart of the expected margin.

import { ask } from "./api.js";
import { chip, moveChips } from "./cards.js";
import { $, fillTable, html, signed, svg } from "./dom.js";

const SMALLEST_LOSS = 0.1; // points; less is within the judge's own noise
const dialog = $("#review");

export function openReview(state) {
  const whose = $("select", dialog);
  whose.replaceChildren(...state.seats.map(({ name }, seat) => html("option", { value: seat }, name)));
  whose.onchange = () => load(state, whose.value);
  dialog.showModal();
  load(state, "0");
}

async function load(state, seat) {
  const summary = $(".summary", dialog);
  summary.textContent = "Judging each move…";
  for (const part of ["figure", "table"]) $(part, dialog).replaceChildren();
  let verdicts;
  try {
    verdicts = await ask(`matches/${state.id}/review?deal=${state.deal}&seat=${seat}`);
  } catch (error) {
    summary.textContent = error.message;
    return;
  }
  if ($("select", dialog).value !== seat) return;
  const lost = verdicts.reduce((sum, verdict) => sum + verdict.lost, 0);
  summary.textContent = `${lost.toFixed(1)} points lost in ${verdicts.length} moves, `
    + "each judged from what its player could see.";
  $("figure", dialog).replaceChildren(chart(verdicts),
    html("figcaption", { class: "note" }, "The expected margin after each move. A red bar is what the move lost."));
  fillTable($("table", dialog), ["Move", "Table and hand", "Played", "Best", "Lost"], verdicts.map(row));
}

function row({ number, table, hand, played, best, lost }) {
  const valued = (option) => html("div", { title: option.reasons.join("; ") },
    moveChips(option), html("small", {}, signed(option.value)));
  const position = [html("div", {}, table.length ? table.map(chip) : "empty"),
    html("div", { class: "held", role: "group", "aria-label": "Hand" }, hand.map(chip))];
  return lost < SMALLEST_LOSS
    ? [number, position, valued(played), html("span", { class: "fine", role: "img", "aria-label": "as good" }, "✓"), ""]
    : [number, position, valued(played), valued(best), html("b", { class: "risk" }, lost.toFixed(1))];
}

function chart(verdicts) {
  const width = Math.max(280, $("figure", dialog).clientWidth);
  const [height, left, right, top, bottom] = [190, 40, 12, 10, 24];
  const values = [0, ...verdicts.flatMap(({ played, best }) => [played.value, best.value])];
  const span = Math.max(...values) - Math.min(...values);
  const step = [1, 2, 5, 10, 20, 50, 100, 200].find((each) => span / each <= 5) ?? 500;
  const low = step * Math.floor(Math.min(...values) / step);
  const high = Math.max(low + step, step * Math.ceil(Math.max(...values) / step));
  const x = (number) => left + ((width - left - right) * (number - 1)) / 47;
  const y = (value) => top + ((height - top - bottom) * (high - value)) / (high - low);
  const levels = Array.from({ length: (high - low) / step + 1 }, (_, n) => low + n * step);
  const ends = [verdicts[0], verdicts.at(-1)].map(({ played }) => signed(played.value));
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `The expected margin goes from ${ends[0]} to ${ends[1]}.` },
    levels.map((level) => [
      svg("line", { class: level ? "grid" : "zero", x1: left, x2: width - right, y1: y(level), y2: y(level) }),
      svg("text", { x: left - 8, y: y(level) + 4, "text-anchor": "end" }, signed(level).replace(".0", "")),
    ]),
    [1, 12, 24, 36, 48].map((number) =>
      svg("text", { x: x(number), y: height - 6, "text-anchor": "middle" }, number === 1 ? "move 1" : number)),
    svg("polyline", { points: verdicts.map(({ number, played }) => `${x(number)},${y(played.value)}`).join(" ") }),
    verdicts.map(({ number, played, best, lost }) => [
      lost >= SMALLEST_LOSS && svg("line", { class: "loss", x1: x(number), x2: x(number), y1: y(best.value), y2: y(played.value) }),
      svg("circle", { cx: x(number), cy: y(played.value), r: 3 }, svg("title", {}, `Move ${number}: ${signed(played.value)}`)),
    ]));
}
