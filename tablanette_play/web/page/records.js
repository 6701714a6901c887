// The form that opens a file from any folder, one deal at a time.

import { ask } from "./api.js";
import { $, counted } from "./dom.js";
import { onSubmit } from "./forms.js";
import { openMatches } from "./matches.js";
import { showProblem } from "./problems.js";

const NEWLINE = 10;
const MOST_BYTES = 100_001; // of a line: one more than the server takes, so that it says why
const MOST_COPIED = 32_000_000; // bytes
const form = $("#matches form");
const fields = form.elements;
const origins = new Map(); // by the id of a deal that has been opened: its file
let chosen = null; // the file, and the promise of a copy
let onOpen = null;

// A browser refuses to read a file that has changed since it was chosen, so this is done at once.
async function copyOf(file) {
  const head = await file.slice(0, MOST_COPIED).arrayBuffer();
  return new Blob(file.size > MOST_COPIED ? [head, file.slice(MOST_COPIED)] : [head]);
}

// Those that are not blank. It reads no further than is asked, as an arena's file can be very large.
async function* linesOf(file) {
  const reader = file.stream().getReader();
  let start = 0;
  let offset = 0;
  const lineTo = (end) => (end - start > 1 ? [file.slice(start, Math.min(end, start + MOST_BYTES))] : []);
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      for (let at = chunk.value.indexOf(NEWLINE); at >= 0; at = chunk.value.indexOf(NEWLINE, at + 1)) {
        yield* lineTo(offset + at);
        start = offset + at + 1;
      }
      offset += chunk.value.length;
    }
    yield* lineTo(offset);
  } finally {
    await reader.cancel();
  }
}

async function whyNoDeal(file, lines, last) {
  await file.slice(0, 1).arrayBuffer(); // which fails if it has changed
  if (lines === 0) return "The file is empty.";
  const isCut = !(await last.text()).trim().endsWith("}");
  return isCut ? `The file is cut off in deal ${lines}, or it is not a file of records.` : `The file has only ${counted(lines, "deal")}.`;
}

// What the server needs of the file: a whole saved match, or the deal's line and if another follows
async function partOf({ file, copy }, deal) {
  const whole = await copy;
  const start = whole.slice(0, MOST_BYTES);
  if (/"format"\s*:\s*"tablanette-match"/.test(await start.text())) return [start, false];
  let lines = 0;
  let last = null;
  for await (const line of linesOf(whole)) {
    if (lines === deal) return [last, true];
    lines += 1;
    last = line;
  }
  if (lines < deal) throw new Error(await whyNoDeal(file, lines, last));
  return [last, false];
}

async function openRecord(origin, deal) {
  if (!origin) throw new Error("Choose a saved match, or a file of records such as an arena's records.jsonl.");
  try {
    const [part, hasNext] = await partOf(origin, deal);
    const state = await ask(`records?deal=${deal}&has_next=${hasNext}`, new Blob([await part.arrayBuffer()]));
    origins.set(state.id, origin);
    return state;
  } catch (error) {
    if (!(error instanceof DOMException || error instanceof TypeError)) throw error;
    throw new Error("The file has changed or moved since it was chosen. Choose it again.");
  }
}

// If that fails, as it does after a reload, the form says why, and is ready for that deal.
export async function openNextRecord({ id, deal }) {
  fields.line.value = deal + 1;
  try {
    if (!origins.has(id)) throw new Error(`Choose the file again, to go on with its deal ${deal + 1}.`);
    onOpen(await openRecord(origins.get(id), deal + 1));
  } catch (error) {
    openMatches();
    form.closest("details").open = true;
    showProblem($(".problem", form), error);
  }
}

export function prepareRecords(show) {
  onOpen = show;
  fields.file.onclick = () => { // or choosing the same file again would be no change
    fields.file.value = "";
    chosen = null;
  };
  fields.file.onchange = () => {
    const [file] = fields.file.files;
    chosen = file && { file, copy: copyOf(file) };
    chosen?.copy.catch(() => {}); // until it is opened
  };
  onSubmit(form, () => openRecord(chosen, Number(fields.line.value)), onOpen);
}
