// Talks to the server. A refusal becomes an error with the server's own words.

import { serverAnswered } from "./problems.js";
import { withProgress } from "./progress.js";

export const matchPath = (id) => `matches/${encodeURIComponent(id)}`;

export const ask = (path, body) => withProgress(send(path, body));

async function send(path, body) {
  const options = body === undefined ? {} : {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: body instanceof Blob ? body : JSON.stringify(body),
  };
  let response, answer;
  try {
    response = await fetch(`api/${path}`, options);
    answer = await response.json();
  } catch {
    if (response?.status >= 500) throw new Error("The server has failed. The terminal in which it was started says why.");
    throw Object.assign(new Error("The server does not answer. If it has stopped, start it again."), { isOutage: true });
  }
  serverAnswered();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
