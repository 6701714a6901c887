// Shows what went wrong, for as long as it is so.

const ASK_EVERY = 1000; // ms, while the server is down
let onReturn = [];
let timer = null;

// After an error of a server that does not answer, `mend` runs once it answers again.
export function whenBack(error, mend) {
  if (!error.isOutage) return;
  onReturn.push(mend);
  timer ??= setInterval(() => fetch("api/progress").then(serverAnswered, () => {}), ASK_EVERY);
}

export function serverAnswered() {
  const waiting = onReturn;
  clearInterval(timer);
  timer = null;
  onReturn = [];
  for (const mend of waiting) mend();
}

// `retry` asks again for what the page would have asked for by itself, and never for a person's move.
export function showProblem(element, error, retry = () => {}) {
  element.textContent = error.message;
  whenBack(error, () => {
    if (element.textContent !== error.message) return;
    element.textContent = "";
    retry();
  });
}
