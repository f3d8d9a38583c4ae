import { orElse } from "../../lib/or-else.ts";
import { dayOf } from "../spending.ts";
import type { Ledger, Spender, Total } from "./ledger.ts";

/** One request's account. Amounts are millionths of a dollar. */
export type Reservation = {
  /** Sets the cost so far, and the most that it can come to. Throws if the ledger cannot be written. */
  update(cost: number, ceiling: number): void;
  close(cost: number): void;
};

export type Budget = ReturnType<typeof dailyBudget>;

/**
 * Lets a request start only if the day would still be under the cap with every running request at its ceiling, so
 * only the last one to start can cross it. One that might fit waits for the others rather than being refused.
 */
export function dailyBudget(ledger: Ledger) {
  const running = new Set<{ cost: number; ceiling: number; day: string; login: Spender["login"] }>();
  const waiting = new Set<() => void>();

  function reserve(ceiling: number, spender: Spender): Reservation {
    let account = ledger.accountFor(spender);
    const request = { cost: 0, ceiling, day: dayOf(account.time), login: spender.login };
    running.add(request);
    function update(cost: number, ceiling: number): void {
      // A reply that runs past midnight counts in full towards the new day, and no longer towards the old one.
      if (request.day !== ledger.today().day) {
        orElse(() => ledger.add(-request.cost, account), undefined);
        account = ledger.accountFor(spender);
        request.cost = 0;
      }
      const counted = request.cost;
      Object.assign(request, { cost, ceiling, day: dayOf(account.time) });
      try {
        ledger.add(cost - counted, account);
      } finally {
        for (const tryAgain of [...waiting]) tryAgain();
      }
    }
    return {
      update,
      close(cost) {
        running.delete(request);
        update(cost, cost);
      },
    };
  }

  /** `isBilledOnly` leaves out what a subscription covered. */
  function spentToday(isBilledOnly = false): Total {
    const { day, microUsd, subscriptionMicroUsd = 0 } = ledger.today();
    return { day, microUsd: Math.max(microUsd - (isBilledOnly ? subscriptionMicroUsd : 0), 0) };
  }

  function admit(
    cap: number,
    ceiling: number,
    hungUp: AbortSignal,
    spender: Spender = { session: null },
    isBilledOnly = false,
  ): Promise<Reservation | "capped" | "gone"> {
    return new Promise((resolve) => {
      const finish = (outcome: Reservation | "capped" | "gone") => {
        waiting.delete(attempt);
        resolve(outcome);
      };
      const attempt = () => {
        if (hungUp.aborted) return finish("gone");
        const today = spentToday(isBilledOnly);
        let settled = today.microUsd;
        let atWorst = today.microUsd;
        for (const request of running) {
          if (isBilledOnly && request.login === "subscription") continue;
          const counted = request.day === today.day ? request.cost : 0;
          settled -= counted;
          atWorst += Math.max(request.ceiling, request.cost) - counted;
        }
        if (settled >= cap) finish("capped");
        else if (atWorst < cap) finish(reserve(ceiling, spender));
        else waiting.add(attempt);
      };
      attempt();
      hungUp.addEventListener("abort", () => finish("gone"), { once: true });
    });
  }

  return { admit, today: spentToday, spentBy: ledger.spentBy };
}
