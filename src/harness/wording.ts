import type { Invariant } from "./invariants.ts";

// A rule tagged F is often worded as the act itself, so the tag has to be spelt out.
const FORCE = { O: "Obligatory: ", P: "Permitted: ", F: "Forbidden: " };

/** An invariant as one line for a model to read. */
export function describeInvariant({ id, risk, deontic, rule, why, counter }: Invariant): string {
  const head = `${id === null ? "" : `#${id} `}[${risk}] ${deontic ? FORCE[deontic] : ""}${rule}`;
  return [head, why && `Why: ${why}`, counter && `Does not apply when: ${counter}`].filter(Boolean).join(" | ");
}

/** The text that asks a model to check itself against an invariant. */
export function selfCheckPrompt(invariant: Invariant): string {
  return [
    "Invariant check. Before you reply or act, check your work against this rule:",
    describeInvariant(invariant),
    "Say in one line whether you keep it, break it or it does not apply here. If you break it, put that right first.",
  ].join("\n");
}
