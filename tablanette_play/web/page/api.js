// Talks to the server. A refusal becomes an error with the server's own words.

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
    throw new Error(response?.status >= 500
      ? "The server has failed. The terminal in which it was started says why."
      : "The server does not answer. If it has stopped, start it again, and then try again here.");
  }
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
