import type { ActionName, Actions, ApiError, ViewName, Views } from "../../api.ts";
import type { Problem } from "../../views.ts";
import { readSaved, save } from "./saved.ts";

/** Longer than the server lets a view take, so that its own explanation comes first. */
const TIMEOUT_MS = 150_000;

const NO_ANSWER: Problem = {
  cause: "The dashboard's server did not answer.",
  next: "Check that `walledbox dashboard` is still running in your terminal.",
};

export type Answer<T> = { result: T; problem?: undefined } | { result?: undefined; problem: Problem };

/** It leaves the address, so that a view's address can be shown or copied. Only this host and port can read it back. */
function takeSecret(): string {
  const given = location.hash.slice(1);
  if (!given) return readSaved("localStorage", "secret") ?? "";
  if (save("localStorage", "secret", given))
    history.replaceState(history.state, "", location.pathname + location.search);
  return given;
}

const authorization = `Bearer ${takeSecret()}`;
// Opening the address of a new server on the same port changes only the fragment, which loads nothing.
addEventListener("hashchange", () => location.reload());

export const openEvents = (signal: AbortSignal) => fetch("/api/events", { headers: { authorization }, signal });

async function request<T>(address: string, body?: unknown): Promise<Answer<T>> {
  try {
    const response = await fetch(`/api/${address}`, {
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...(body
        ? { method: "POST", body: JSON.stringify(body), headers: { authorization, "content-type": "application/json" } }
        : { headers: { authorization } }),
    });
    const value = await response.json();
    return response.ok ? { result: value } : { problem: (value as ApiError).error ?? NO_ANSWER };
  } catch {
    return { problem: NO_ANSWER };
  }
}

export function ask<Name extends ViewName>(name: Name, query: Views[Name]["query"]) {
  const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
  return request<Views[Name]["result"]>(`${name}?${new URLSearchParams(given)}`);
}

export function act<Name extends ActionName>(name: Name, body: Actions[Name]["body"]) {
  return request<Actions[Name]["result"]>(name, body);
}
