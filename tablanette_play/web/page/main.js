// The course of play. The server holds the match and knows the rules; the address names the match.

import { ask } from "./api.js";
import { spokenMove } from "./cards.js";
import { $ } from "./dom.js";
import { announce, drawFelt } from "./felt.js";
import { listenToKeys, usesKeys } from "./keys.js";
import { drawHint, drawPanels, openSheet } from "./panels.js";
import { openReview } from "./review.js";
import { openSetup, prepareSetup } from "./setup.js";

const PAUSES = { ownTrail: 250, ownCapture: 550, trail: 700, capture: 1400, sweep: 700 }; // ms
const NO_PICK = { card: null, captured: [], can_join: [], is_legal: false, is_dead_end: false, remark: "" };

let state = null;
let pick = NO_PICK;
let isBusy = false;
let runsOn = false; // a watched deal goes on by itself

const sleep = (ms) => new Promise((resolve) => { setTimeout(resolve, ms); });
const post = (verb, body = {}) => ask(`matches/${state.id}/${verb}`, { turn: state.turn, ...body });
const isYourTurn = () => state.you !== null && state.to_move === state.you;

function draw() {
  const canPick = isYourTurn() && !isBusy;
  drawFelt(state, canPick ? { ...pick, canJoin: pick.can_join, pickCard, toggle } : null);
  drawControls();
  $("#status").textContent = status();
  $("#status").classList.toggle("wrong", pick.is_dead_end);
}

function drawControls() {
  const [watches, isOver] = [state.you === null, state.to_move === null];
  const isStuck = !watches && !isOver && !isBusy && !isYourTurn();
  const buttons = { // shown, and enabled
    undo: [true, state.can_undo && !isBusy],
    play: [!watches && !isOver && !isStuck, isYourTurn() && !isBusy && pick.is_legal],
    step: [(watches && !isOver) || isStuck, !isBusy],
    run: [watches && !isOver, true],
    "show-sheet": [isOver, !isBusy],
    ask: [!isOver, !isBusy && (watches || isYourTurn())],
  };
  for (const [id, [isShown, isEnabled]] of Object.entries(buttons)) {
    Object.assign($(`#${id}`), { hidden: !isShown, disabled: !isEnabled });
  }
  $("#play").textContent = pick.card === null ? "Play" : pick.captured.length ? "Capture" : "Trail";
  $("#undo").textContent = watches ? "Back" : "Undo";
  $("#run").setAttribute("aria-pressed", runsOn);
  document.body.dataset.turn = isBusy ? "busy" : isOver ? "over" : isYourTurn() ? "yours" : "theirs";
}

function status() {
  if (state.to_move === null) return "The deal is over.";
  if (!isYourTurn()) return `${state.seats[state.to_move].name} to play.`;
  if (pick.card === null) return "Your turn. Pick a card.";
  if (pick.remark) return pick.remark;
  if (pick.captured.length) return pick.can_join.length ? "That is a capture. You could take more." : "That is a capture.";
  return pick.can_join.length ? "Pick the cards to take, or trail." : "This card can take nothing.";
}

function show(next) {
  [state, pick] = [next, NO_PICK];
  $("#title").textContent = state.title;
  if (state.notice) $("#problem").textContent = state.notice;
  drawPanels(state);
  drawHint(null);
  draw();
}

// One thing at a time. `work` is told how to ask whether its match is still the one on the page.
async function act(work) {
  if (isBusy) return;
  const { id } = state;
  const isCurrent = () => state.id === id;
  const pressed = document.activeElement;
  isBusy = true;
  $("#problem").textContent = "";
  draw();
  try {
    await work(isCurrent);
    while (isCurrent() && state.to_move !== null && (state.you === null ? runsOn : !isYourTurn())) {
      await advance(isCurrent);
    }
  } catch (error) {
    if (isCurrent()) await recover(error);
  }
  if (!isCurrent()) return;
  isBusy = false;
  runsOn = false;
  draw();
  if (state.sheet) openSheet(state);
  else if (usesKeys()) ($("#own button.card") ?? pressed).focus();
}

// The move may have been asked for already, before a reload or in another tab.
async function advance(isCurrent) {
  const { id } = state;
  try {
    await land(await post("advance"), isCurrent);
  } catch (error) {
    if (error.status !== 409) throw error;
    const latest = await ask(`matches/${id}`);
    if (isCurrent()) show(latest);
  }
}

async function recover(error) {
  $("#problem").textContent = error.message;
  if (error.status === 404) openSetup(error.message);
  if (error.status === 409) await ask(`matches/${state.id}`).then(show, () => {});
}

// Shows a move on the table as it was, and only then lets its cards leave.
async function land(next, isCurrent) {
  if (!isCurrent()) return;
  const played = next.log.at(-1);
  const [isOwn, takes] = [played.seat === state.you, played.captured.length > 0];
  const said = `${state.seats[played.seat].name}: ${spokenMove(played)}${played.sweep ? `, for ${played.sweep}` : ""}.`;
  drawFelt(state, null, played);
  $("#status").textContent = "";
  $("#spoken").textContent = said;
  if (played.sweep) announce(played.sweep);
  const pause = isOwn ? PAUSES[takes ? "ownCapture" : "ownTrail"] : PAUSES[takes ? "capture" : "trail"];
  await sleep(pause + (played.sweep ? PAUSES.sweep : 0));
  $("#banner").replaceChildren();
  if (isCurrent()) show(next);
}

async function select(card, captured) {
  const mine = { ...pick, card, captured, is_legal: false };
  pick = card === null ? NO_PICK : mine;
  $("#problem").textContent = "";
  draw();
  if (card === null) return;
  try {
    const judged = await post("selection", { card, captured });
    if (pick === mine) pick = { card, captured, ...judged };
  } catch (error) {
    await recover(error);
  }
  if (!isBusy) draw();
}

function pickCard(card) {
  select(card === pick.card ? null : card, []);
}

function toggle(card) {
  if (pick.card === null) {
    $("#problem").textContent = "Pick a card from your hand first.";
    return;
  }
  const others = pick.captured.filter((each) => each !== card);
  select(pick.card, others.length < pick.captured.length ? others : [...others, card]);
}

async function askForHint() {
  const { id, turn } = state;
  try {
    const hint = await post("hint");
    if (state.id !== id || state.turn !== turn || isBusy) return;
    drawHint(hint, state.you === null ? null : ({ card, captured }) => {
      if (!isBusy) select(card, captured);
      $("#controls").scrollIntoView({ block: "nearest" });
    });
    $("#hint").scrollIntoView({ block: "nearest" });
    $("#spoken").textContent = `The best move: ${spokenMove(hint.moves[0])}.`;
  } catch (error) {
    await recover(error);
  }
}

function sitDown(first) {
  history.replaceState(null, "", `#${first.id}`);
  [isBusy, runsOn] = [false, first.you === null && first.turn === 0 && first.target !== null];
  document.body.classList.add("seated");
  show(first);
  act(() => {});
}

const change = (verb) => async (isCurrent) => {
  const next = await post(verb);
  if (isCurrent()) show(next);
};

const actions = {
  new: () => openSetup(),
  play: () => act(async (isCurrent) =>
    land(await post("move", { card: pick.card, captured: pick.captured }), isCurrent)),
  step: () => act(async (isCurrent) => land(await post("advance"), isCurrent)),
  undo: () => act(change("undo")),
  run: () => {
    runsOn = !runsOn;
    drawControls();
    if (runsOn) act(() => {});
  },
  ask: askForHint,
  "show-sheet": () => openSheet(state),
  "show-review": () => openReview(state),
  onward: () => {
    $("#sheet").close();
    runsOn = !state.is_over;
    if (state.is_over) openSetup();
    else act(change("next"));
  },
};
for (const [id, action] of Object.entries(actions)) $(`#${id}`).onclick = action;
for (const button of document.querySelectorAll("[data-closes]")) {
  button.onclick = () => button.closest("dialog").close();
}
listenToKeys(() => state && !isBusy && select(null, []));
window.addEventListener("hashchange", () => location.reload());

try {
  await prepareSetup(sitDown);
  if (location.hash) sitDown(await ask(`matches/${encodeURIComponent(location.hash.slice(1))}`));
  else openSetup();
} catch (error) {
  openSetup(error.message);
}
