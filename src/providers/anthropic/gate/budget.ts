import type { Ledger } from "./ledger.ts";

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
  const running = new Set<{ cost: number; ceiling: number; day: string }>();
  const waiting = new Set<() => void>();

  function reserve(ceiling: number): Reservation {
    const account = { cost: 0, ceiling, day: ledger.today().day };
    running.add(account);
    function update(cost: number, ceiling: number): void {
      const { day } = ledger.today();
      // A reply that runs past midnight counts in full towards the new day.
      const counted = account.day === day ? account.cost : 0;
      Object.assign(account, { cost, ceiling, day });
      try {
        ledger.add(cost - counted);
      } finally {
        for (const tryAgain of [...waiting]) tryAgain();
      }
    }
    return {
      update,
      close(cost) {
        running.delete(account);
        update(cost, cost);
      },
    };
  }

  function admit(cap: number, ceiling: number, hungUp: AbortSignal): Promise<Reservation | "capped" | "gone"> {
    return new Promise((resolve) => {
      const finish = (outcome: Reservation | "capped" | "gone") => {
        waiting.delete(attempt);
        resolve(outcome);
      };
      const attempt = () => {
        if (hungUp.aborted) return finish("gone");
        const today = ledger.today();
        let settled = today.microUsd;
        let atWorst = today.microUsd;
        for (const account of running) {
          const counted = account.day === today.day ? account.cost : 0;
          settled -= counted;
          atWorst += Math.max(account.ceiling, account.cost) - counted;
        }
        if (settled >= cap) finish("capped");
        else if (atWorst < cap) finish(reserve(ceiling));
        else waiting.add(attempt);
      };
      attempt();
      hungUp.addEventListener("abort", () => finish("gone"), { once: true });
    });
  }

  return { admit, today: ledger.today };
}
