// Every cost that the owner sees is worked out here, from the gate's ledger. The journal's copy of a session's cost
// counts only for a session that the ledger does not have: an old one, or one from before a reset or an upgrade.
import type { JournalEntry } from "../journal/entry.ts";
import { dollars } from "./dollars.ts";
import { type Cost, dayOf, mergeCosts, type Spending, sumMicroUsd } from "./spending.ts";

const DAY_MS = 86_400_000;

/** In dollars, by session. */
export function sessionCosts(ledger: Spending | undefined): Map<string, number> {
  const sums = mergeCosts(ledger?.costs ?? [], ({ session }) => session ?? "");
  return new Map(sums.flatMap(({ session, microUsd }) => (session ? [[session, microUsd / 1e6]] : [])));
}

/** All that is known to have been spent, each amount once. A `session` of null means outside the box's sessions. */
export function listCosts(ledger: Spending | undefined, events: JournalEntry[]): Cost[] {
  const inLedger = sessionCosts(ledger);
  const known = new Set(events.flatMap((entry) => ("session" in entry ? [entry.session] : [])));
  const onlyInJournal = events
    .filter((entry) => entry.type === "session-ended")
    .filter(({ session }) => !inLedger.has(session))
    .map(({ time, session, costUsd = 0 }) => ({ time, session, microUsd: Math.round(costUsd * 1e6) }));
  function placed(cost: Cost): Cost {
    if (cost.session !== undefined) return known.has(cost.session ?? "") ? cost : { ...cost, session: null };
    // A day's bare total includes the sessions that only the journal tells apart.
    const counted = sumMicroUsd(onlyInJournal.filter(({ time }) => dayOf(time) === dayOf(cost.time)));
    return { ...cost, microUsd: Math.max(cost.microUsd - counted, 0) };
  }
  return [...(ledger?.costs ?? []).map(placed), ...onlyInJournal];
}

export type Totals = ReturnType<typeof sumSpending>;

export function sumSpending(ledger: Spending | undefined, events: JournalEntry[], nowMs: number) {
  const lastDay = listCosts(ledger, events).filter(({ time }) => nowMs - Date.parse(time) < DAY_MS);
  const isToday = ledger?.day === dayOf(new Date(nowMs).toISOString());
  return {
    /** What counts toward the daily cap. Null if the ledger cannot be read. */
    todayUsd: ledger ? (isToday ? ledger.microUsd : 0) / 1e6 : null,
    lastDayUsd: sumMicroUsd(lastDay) / 1e6,
    /** A part of `lastDayUsd`. */
    outsideSessionsUsd: sumMicroUsd(lastDay.filter(({ session }) => session === null)) / 1e6,
    /** A subscription is not billed by the request. */
    atApiPrices: ledger?.login === "subscription",
  };
}

export const describeAmount = (usd: number, atApiPrices: boolean) =>
  `${dollars(usd)}${atApiPrices ? " at API prices" : ""}`;

export function describeLastDay({ todayUsd, lastDayUsd, outsideSessionsUsd, atApiPrices }: Totals): string {
  if (todayUsd === null) return `at least $${lastDayUsd.toFixed(2)} spent (the record of spending cannot be read)`;
  const outside = outsideSessionsUsd > 0 ? ` (${dollars(outsideSessionsUsd)} of it outside sessions)` : "";
  return `${dollars(lastDayUsd)} spent${atApiPrices ? " at API prices" : ""}${outside}`;
}
