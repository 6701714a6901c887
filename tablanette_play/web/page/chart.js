// The chart of a player's expected margin through a deal.

import { signed, svg } from "./dom.js";

export const SMALLEST_LOSS = 0.1; // points; less is within the judge's own noise

export function chart(verdicts, width, moves) {
  const [height, left, right, top, bottom] = [190, 40, 12, 10, 24];
  const values = [0, ...verdicts.flatMap(({ played, best }) => [played.value, best.value])];
  const span = Math.max(...values) - Math.min(...values);
  const step = [1, 2, 5, 10, 20, 50, 100, 200].find((each) => span / each <= 5) ?? 500;
  const low = step * Math.floor(Math.min(...values) / step);
  const high = Math.max(low + step, step * Math.ceil(Math.max(...values) / step));
  const x = (number) => left + ((width - left - right) * (number - 1)) / (moves - 1);
  const y = (value) => top + ((height - top - bottom) * (high - value)) / (high - low);
  const levels = Array.from({ length: (high - low) / step + 1 }, (_, n) => low + n * step);
  const ends = [verdicts[0], verdicts.at(-1)].map(({ played }) => signed(played.value));
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `The expected margin goes from ${ends[0]} to ${ends[1]}.` },
    levels.map((level) => [
      svg("line", { class: level ? "grid" : "zero", x1: left, x2: width - right, y1: y(level), y2: y(level) }),
      svg("text", { x: left - 8, y: y(level) + 4, "text-anchor": "end" }, signed(level).replace(".0", "")),
    ]),
    [1, ...[1, 2, 3, 4].map((quarter) => (quarter * moves) / 4)].map((number) =>
      svg("text", { x: x(number), y: height - 6, "text-anchor": "middle" }, number === 1 ? "move 1" : number)),
    svg("polyline", { points: verdicts.map(({ number, played }) => `${x(number)},${y(played.value)}`).join(" ") }),
    verdicts.map(({ number, played, best, lost }) => [
      lost >= SMALLEST_LOSS && svg("line", { class: "loss", x1: x(number), x2: x(number), y1: y(best.value), y2: y(played.value) }),
      svg("circle", { cx: x(number), cy: y(played.value), r: 3 }),
    ]));
}
