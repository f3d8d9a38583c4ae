import type { Alerts } from "../journal/alerts.ts";
import { shortHash } from "../lib/short-hash.ts";
import { gateStatus } from "./gate-client.ts";

const PREFIX = "gate-record:";
const LOOK_EVERY_MS = 30_000;

/** Keeps an alert for each login or ledger that the gate cannot read. Gives a `gateStatus` that also updates them. */
export function watchGateRecords(alerts: Alerts): typeof gateStatus {
  async function look() {
    const gate = await gateStatus();
    if (!gate) return undefined;
    const problems = new Map(gate.logins.problems?.map((text) => [`${PREFIX}${shortHash(text)}`, text]));
    for (const cause of alerts.causes()) if (cause.startsWith(PREFIX) && !problems.has(cause)) alerts.clear(cause);
    for (const [cause, text] of problems) alerts.raise({ cause, text, next: "This alert then clears by itself." });
    return gate;
  }
  setInterval(look, LOOK_EVERY_MS);
  return look;
}
