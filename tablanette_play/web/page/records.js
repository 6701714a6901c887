// The form that opens one deal of a file from any folder.

import { ask } from "./api.js";
import { $, counted } from "./dom.js";
import { onSubmit } from "./forms.js";

const NEWLINE = 10;
const MOST_BYTES = 100_001; // of a line: one more than the server takes, so that it says why
const MOST_COPIED = 32_000_000; // bytes
const form = $("#matches form");
const fields = form.elements;
let chosen = null;

// A browser refuses to read a file that has changed since it was chosen, so this is done at once.
async function copyOf(file) {
  const head = await file.slice(0, MOST_COPIED).arrayBuffer();
  return new Blob(file.size > MOST_COPIED ? [head, file.slice(MOST_COPIED)] : [head]);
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
  if (lines !== wanted) {
    throw new Error(`The file held ${counted(lines, "deal")} when it was chosen. If it has grown, choose it again.`);
  }
  return file.slice(start, start + MOST_BYTES);
}

async function openRecord() {
  if (chosen === null) throw new Error("Choose a saved match, or a file of records such as an arena's records.jsonl.");
  const deal = Number(fields.line.value);
  let content;
  try {
    const file = await chosen;
    const isMatch = (await file.slice(0, 100).text()).includes('"tablanette-match"');
    content = new Blob([await (isMatch ? file.slice(0, MOST_BYTES) : await lineOf(file, deal)).arrayBuffer()]);
  } catch (error) {
    if (!(error instanceof DOMException || error instanceof TypeError)) throw error;
    throw new Error("The file has changed or moved since it was chosen. Choose it again.");
  }
  return ask(`records?deal=${deal}`, content);
}

export function prepareRecords(onOpen) {
  fields.file.onclick = () => { // or choosing the same file again would be no change
    fields.file.value = "";
    chosen = null;
  };
  fields.file.onchange = () => {
    chosen = fields.file.files.length ? copyOf(fields.file.files[0]) : null;
    chosen?.catch(() => {}); // until it is opened
  };
  onSubmit(form, openRecord, onOpen);
}
