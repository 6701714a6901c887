// While a request takes long: what the server is doing, and for how long it has been.

import { $, counted } from "./dom.js";

const TICK = 500; // ms
const PATIENCE = 2000; // ms of a wait that is not the compiler's, before it is shown
const box = $("#progress");
const waiting = new Map(); // each request, with when it began
let timer = null;
let isAsking = false;
let report = null;

export async function withProgress(request) {
  waiting.set(request, performance.now());
  timer ??= setInterval(tick, TICK);
  try {
    return await request;
  } finally {
    waiting.delete(request);
    if (waiting.size === 0) {
      clearInterval(timer);
      [timer, report] = [null, null];
      draw();
    }
  }
}

async function tick() {
  draw();
  if (isAsking) return;
  isAsking = true;
  const latest = await fetch("api/progress").then((response) => response.json()).catch(() => null);
  isAsking = false;
  report = timer === null ? null : latest;
  draw();
}

function draw() {
  const waited = performance.now() - Math.min(...waiting.values());
  if (box.matches(":popover-open")) box.hidePopover(); // so that it comes above a newer dialog too
  if (waiting.size === 0 || !(report?.is_compiling || waited > PATIENCE)) return;
  const { is_compiling: compiles, compiled } = report ?? {};
  const text = compiles ? "Compiling for this computer. Later starts will be quick." : "Waiting for the server…";
  if ($("p", box).textContent !== text) $("p", box).textContent = text;
  const part = compiles ? `${counted(compiled, "function")} compiled, ` : "";
  $("small", box).textContent = `${part}${Math.round(waited / 1000)} s so far.`;
  box.showPopover();
}
