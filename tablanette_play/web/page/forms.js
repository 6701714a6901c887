// A form that sends one request at a time, and says why it was refused.

import { $ } from "./dom.js";
import { showProblem } from "./problems.js";

export function onSubmit(form, request, onAnswer) {
  const button = $("button:not([type=button])", form);
  form.addEventListener("input", () => $(".problem", form).replaceChildren());
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true"; // and not disabled, which would take its focus
    $(".problem", form).textContent = "";
    try {
      onAnswer(await request());
    } catch (error) {
      showProblem($(".problem", form), error);
    } finally {
      button.ariaDisabled = null;
    }
  };
}
