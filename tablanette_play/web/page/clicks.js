// A double click presses a button once, and nothing that the first click has uncovered.
// Cards, and buttons marked data-repeats, are meant to be pressed in quick succession.

export function listenToClicks() {
  let pressed = null;
  document.addEventListener("click", (event) => {
    const isGone = pressed?.getClientRects().length === 0;
    if (event.detail > 1 && (isGone || pressed?.contains(event.target))) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else if (event.detail > 0) {
      pressed = event.target.closest("a, button:not(.card, [data-repeats])");
    }
  }, true);
}
