// The buttons under the table, and the line that says what is going on.

import { $ } from "./dom.js";

// `doing` is null unless the page is busy.
export function drawControls(state, pick, { doing, runsOn, isYourTurn }) {
  const [watches, isOver, isBusy] = [state.you === null, state.to_move === null, doing !== null];
  const isStuck = !watches && !isOver && !isBusy && !isYourTurn;
  const mayBeLegal = pick.card !== null && pick.judged?.is_legal !== false;
  const buttons = { // shown, enabled, and its text
    undo: [true, state.can_undo || isBusy, watches ? "Back" : "Undo"],
    play: [!watches && !isOver && !isStuck, isYourTurn && !isBusy && mayBeLegal,
      pick.card === null || !isYourTurn ? "Play" : pick.captured.length ? "Capture" : "Trail"],
    step: [(watches && !isOver) || isStuck, true, isStuck ? "Try again" : "Next move"],
    run: [watches && !isOver, true, runsOn ? "Pause" : "Play on"],
    "show-sheet": [isOver, !isBusy, "Score sheet"],
    ask: [watches || !isOver, !isStuck, watches ? "Why" : "Hint"],
  };
  for (const [id, [isShown, isEnabled, text]] of Object.entries(buttons)) {
    const button = Object.assign($(`#${id}`), { hidden: !isShown, disabled: !isEnabled });
    if (button.textContent !== text) button.textContent = text;
  }
  $("#undo").toggleAttribute("data-repeats", watches);
  $("#run").classList.toggle("runs", runsOn);
  $("#status").textContent = doing || status(state, pick, watches && !runsOn && !isBusy);
  $("#status").classList.toggle("wrong", !isBusy && Boolean(pick.judged?.is_dead_end));
  document.body.dataset.turn = isBusy ? "busy" : isOver ? "over" : isYourTurn ? "yours" : "theirs";
}

function status(state, { card, captured, judged }, isPaused) {
  if (state.to_move === null) return state.sheet.result ? `${state.sheet.result}.` : "The deal is over.";
  if (state.to_move !== state.you) {
    const turn = state.to_move === state.person ? "You were to play." : `${state.seats[state.to_move].name} to play.`;
    return isPaused ? `Paused before move ${state.log.length + 1}. ${turn}` : turn;
  }
  if (card === null) return "Your turn. Pick a card.";
  if (judged === null) return "Checking…";
  if (judged.remark) return judged.remark;
  if (captured.length) return judged.can_join.length ? "That is a capture. You could take more." : "That is a capture.";
  return judged.can_join.length ? "Pick the cards to take, or trail." : "This card can take nothing.";
}
