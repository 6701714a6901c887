// The course of play. The server holds the match and knows the rules.
// What the person asks for is queued, and done one thing at a time, so none is lost or doubled.

import { ask, matchPath } from "./api.js";
import { spokenMove } from "./cards.js";
import { drawControls } from "./controls.js";
import { $ } from "./dom.js";
import { announceResult, announceSweep, drawFelt } from "./felt.js";
import { explain, followMove, framePick, giveHint, hideHint } from "./hints.js";
import { usesKeys } from "./keys.js";
import { drawPanels, openSheet } from "./panels.js";
import { showProblem } from "./problems.js";

const PAUSES = { ownTrail: 250, ownCapture: 550, trail: 700, capture: 1400, sweep: 700 }; // ms
// `answer` is the server's promise to judge the pick, and `judged` what it then said.
const NO_PICK = { card: null, captured: [], answer: null, judged: null };
const LEFT = new Error("Another match is on the page by now.");

export let state = null;
let visit = null; // a new object for each match that is put on the page
let queue = [];
let doing = null; // in words, while the page is busy
let landing = null; // a move that is on show, whose cards have yet to leave the table
let pick = NO_PICK;
let runsOn = false; // a watched deal goes on by itself
let wantsHint = false;
let endPause = () => {};

const isYourTurn = () => state.you !== null && state.to_move === state.you;
const goesOn = () => state.to_move !== null && (state.you === null ? runsOn : !isYourTurn());

function problem(error = { message: "" }) {
  showProblem($("#problem"), error, () => state && doing === null && goesOn() && drain());
  showProblem($("#sheet .problem"), error); // as the sheet covers the table
}

function draw() {
  drawFelt(state, { ...pick, isTurn: isYourTurn() && !landing, pickCard, toggle }, landing);
  drawControls(state, pick, { doing, runsOn, isYourTurn: isYourTurn() });
  framePick(pick);
}

function show(next) {
  const isKept = pick.answer === null && next.seats[next.you]?.hand.includes(pick.card);
  [state, pick, landing] = [next, isKept ? pick : NO_PICK, null];
  announceResult(state.sheet?.result);
  if (state.you !== null) hideHint();
  drawPanels(state);
  draw();
}

async function whileHere(promise) {
  const mine = visit;
  const [outcome] = await Promise.allSettled([promise]);
  if (mine !== visit) throw LEFT;
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}

// The turn's number also changes with a restart, or when another tab looks back. So what was meant
// for this very position is asked for again.
async function post(verb, body = {}) {
  const asked = state;
  const send = (turn) => whileHere(ask(`${matchPath(asked.id)}/${verb}`, { turn, ...body }));
  try {
    return await send(asked.turn);
  } catch (error) {
    if (error.status !== 409) throw error;
    const latest = await whileHere(ask(matchPath(asked.id)));
    const isSame = verb === "seek" || JSON.stringify(latest.log) === JSON.stringify(asked.log);
    if (latest.deal === asked.deal && isSame) return send(latest.turn);
    throw Object.assign(error, { latest });
  }
}

function act(words, work) {
  queue.push([words, work]);
  endPause();
  if (doing === null) drain();
}

async function drain(showsSheet = true) {
  const pressed = document.activeElement;
  problem();
  try {
    while (queue.length || goesOn()) {
      const [words, work] = queue.shift() ?? ["", advance];
      doing = words;
      draw();
      await work();
    }
  } catch (error) {
    if (error === LEFT) return;
    [queue, runsOn, wantsHint] = [[], false, false];
    report(error);
  }
  doing = null;
  if (pick.card !== null && pick.answer === null) select(pick.card, pick.captured);
  draw();
  if (wantsHint && isYourTurn()) actions.ask();
  wantsHint = false;
  if (state.sheet && showsSheet) openSheet(state);
  else if (usesKeys() && document.activeElement.matches("body, :disabled")) ($("#own button.card") ?? pressed).focus();
}

function report(error) {
  if (error.latest) show(error.latest);
  problem(error);
}

// The move may have been asked for already, before a reload or in another tab.
async function advance() {
  if (state.to_move === null || isYourTurn()) return;
  const moves = state.log.length + 1;
  try {
    await land(await (moves <= state.moves_made ? post("seek", { moves }) : post("advance")));
  } catch (error) {
    if (!error.latest) throw error;
    show(error.latest);
    followMove(state, state.log.length);
  }
}

// Shows a move on the table as it was, and only then lets its cards leave.
async function land(next) {
  landing = next.log.at(-1);
  const { seat, captured, sweep } = landing;
  const [isOwn, takes] = [seat === state.you, captured.length > 0];
  doing = `${state.seats[seat].name}: ${spokenMove(landing)}${sweep ? `, for ${sweep}` : ""}.`;
  draw();
  $("#spoken").textContent = doing;
  followMove(next, next.log.length);
  if (sweep) announceSweep(sweep);
  const pause = isOwn ? PAUSES[takes ? "ownCapture" : "ownTrail"] : PAUSES[takes ? "capture" : "trail"];
  if (queue.length === 0) {
    await whileHere(new Promise((resolve) => {
      endPause = resolve;
      setTimeout(resolve, pause + (sweep ? PAUSES.sweep : 0));
    }));
  }
  show(next);
}

async function seek(moves) {
  show(await post("seek", { moves }));
  followMove(state, moves + 1);
}

// A card can be picked before the player's turn has come. It is judged when that does.
function select(card, captured) {
  const mine = card === null ? NO_PICK : { ...NO_PICK, card, captured };
  pick = mine;
  if (card !== null && doing === null && isYourTurn()) {
    problem();
    mine.answer = post("selection", { card, captured }).then((judged) => {
      Object.assign(mine, { judged, captured: judged.captured });
    }, (error) => {
      if (error === LEFT || pick !== mine) return;
      pick = NO_PICK;
      report(error);
    }).then(() => state && draw());
  }
  draw();
}

function pickCard(card) {
  select(card === pick.card ? null : card, []);
}

function toggle(card) {
  if (doing !== null || pick.judged?.forced.includes(card)) return;
  if (pick.card === null) {
    problem({ message: "Pick a card from your hand first." });
    return;
  }
  const others = pick.captured.filter((each) => each !== card);
  select(pick.card, others.length < pick.captured.length ? others : [...others, card]);
}

export const clearPick = () => state && select(null, []);

export function leave() {
  [state, visit, queue, doing, landing, pick, wantsHint] = [null, null, [], null, null, NO_PICK, false];
  hideHint();
  document.body.classList.remove("seated");
  delete document.body.dataset.turn;
  $("#title").textContent = "Tablanette";
}

export function sitDown(first, { isRunning = false, showsSheet = true }) {
  [visit, runsOn] = [{}, isRunning];
  document.body.classList.add("seated");
  document.activeElement.blur(); // a closed dialog has given it back to the button that opened it
  show(first);
  drain(showsSheet);
}

export function goToMove(number, explains) {
  $("#sheet").close();
  runsOn = false;
  act("", async () => {
    await seek(number - 1);
    if (explains) explain(state, number);
  });
}

export const actions = {
  play: () => {
    const sent = pick;
    act("Playing…", async () => {
      await whileHere(sent.answer);
      if (sent.judged?.is_legal) await land(await post("move", { card: sent.card, captured: sent.captured }));
    });
  },
  step: () => {
    runsOn = false;
    act("", advance);
  },
  undo: () => {
    runsOn = false;
    act("Going back…", async () => {
      if (!state.can_undo) return; // it was pressed while the page was busy, and could not know
      if (state.you !== null) show(await post("undo"));
      else await seek(state.log.length - 1);
    });
  },
  run: () => {
    runsOn = !runsOn;
    if (doing === null) drain();
    else draw();
  },
  next: () => act("Dealing…", async () => {
    show(await post("next"));
    followMove(state, 1);
  }),
  ask: () => {
    if (state.you === null) explain(state, state.log.length + (state.to_move === null ? 0 : 1), landing !== null);
    else if (doing !== null) wantsHint = true;
    else giveHint(post("hint"), ({ card, captured }) => doing === null && select(card, captured));
  },
  "hide-hint": hideHint,
  "show-sheet": () => openSheet(state),
};
