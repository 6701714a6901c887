// Puts on the page what its address names, and connects the buttons.

import { dealOf, followAddress, go, pushAddress, readAddress, replaceAddress } from "./address.js";
import { ask, matchPath } from "./api.js";
import { listenToClicks } from "./clicks.js";
import { $, showDialog } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { openMatches, prepareMatches } from "./matches.js";
import { chosenDeal } from "./panels.js";
import { actions, clearPick, goToMove, leave, sitDown, state } from "./play.js";
import { showProblem } from "./problems.js";
import { openNextRecord, prepareRecords } from "./records.js";
import { openReview } from "./review.js";
import { drawRules, openSetup, prepareSetup } from "./setup.js";

let latest = null; // the address that was asked for last

function closeDialogs(selector = "dialog") {
  for (const dialog of document.querySelectorAll(selector)) dialog.close();
}

async function route() {
  const address = readAddress();
  latest = address;
  if (address.id !== state?.id) {
    closeDialogs();
    leave();
    try {
      const first = address.id && await ask(matchPath(address.id));
      if (address !== latest) return;
      if (first) sitDown(first, { showsSheet: !address.move });
      else openSetup();
    } catch (error) {
      if (address !== latest) return;
      openSetup();
      showProblem($("#setup .problem"), error, route);
    }
    if (state === null || address !== latest) return;
  }
  closeDialogs(`dialog:not(#sheet${address.review ? ", #review" : ""})`);
  if (address.move) {
    replaceAddress({ id: address.id });
    goToMove(Number(address.move), "why" in address);
  }
  if (address.review) openReview(state, address);
}

function start(first, isRunning) {
  latest = null;
  closeDialogs();
  leave();
  pushAddress({ id: first.id });
  sitDown(first, { isRunning });
}

const review = (deal) => go({ id: state.id, review: deal }, "over the table");
const replay = (deal) => go({ id: dealOf(state, deal), move: 1 });

const buttons = {
  ...actions,
  new: () => openSetup(),
  "show-matches": openMatches,
  "all-matches": openMatches,
  "show-rules": () => {
    drawRules($("#rules .rules"), state);
    showDialog($("#rules"));
  },
  "show-review": () => review(state.deal),
  "past-review": () => review(chosenDeal()),
  "past-replay": () => replay(chosenDeal()),
  "to-match": () => go({ id: state.source }),
  onward: () => {
    $("#sheet").close();
    if (!state.is_over) actions.next();
    else if (state.target !== null) openSetup();
    else if (state.deal >= state.finished_deals) openMatches();
    else if (state.source === null) openNextRecord(state);
    else replay(state.deal + 1);
  },
};
for (const [id, action] of Object.entries(buttons)) $(`#${id}`)?.addEventListener("click", () => action());
for (const button of document.querySelectorAll("[data-closes]")) {
  button.onclick = () => button.closest("dialog").close();
}
listenToClicks();
listenToKeys(clearPick);

try {
  const options = await ask("options");
  prepareSetup(options, (first) => start(first, true));
  prepareMatches(options);
  prepareRecords((first) => start(first, false));
  followAddress(route);
} catch (error) {
  showProblem($("#setup .problem"), error, () => location.reload());
  $("#deal").disabled = true;
  showDialog($("#setup"));
}
