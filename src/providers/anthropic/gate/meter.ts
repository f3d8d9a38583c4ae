import type { IncomingMessage } from "node:http";
import { orElse } from "../../../lib/or-else.ts";
import type { PriceTable } from "../prices.ts";
import type { Reservation } from "./budget.ts";
import { type CostInputs, ceilingMicroUsd, costMicroUsd } from "./cost.ts";
import { NOTHING_READ, readUsage } from "./reply-reader.ts";

const SAVE_EVERY_MS = 2000;

/**
 * Charges one request to its reservation as it runs, so that a gate that is killed has already counted most of it.
 * Throws, with the reservation closed, if the first charge cannot be recorded.
 */
export function startMeter(inputs: CostInputs, reservation: Reservation, prices: PriceTable) {
  const startedMs = performance.now();
  let reading = NOTHING_READ;
  const cost = () => costMicroUsd(inputs, reading, performance.now() - startedMs, prices);
  const ceiling = () => ceilingMicroUsd(inputs, reading, prices);
  const save = () => reservation.update(cost(), reading.final ? cost() : ceiling());
  // A reply that is already paid for is not cut over a failed write. The next request is refused instead.
  const tolerating = (write: () => void) => orElse(write, undefined);

  try {
    save();
  } catch (error) {
    tolerating(() => reservation.close(0));
    throw error;
  }
  const timer = setInterval(() => tolerating(save), SAVE_EVERY_MS);
  const close = (amount: number) => {
    clearInterval(timer);
    tolerating(() => reservation.close(amount));
  };

  return {
    /** The model turned the request down, or never got it. */
    waive: () => close(0),
    /** The box hung up before any reply, and the model may have run. */
    abandon: () => close(cost()),
    /** Resolves to whether the reply came to its final count. */
    async follow(reply: IncomingMessage): Promise<boolean> {
      const wasReadable = await readUsage(reply, (next) => {
        const hasNewCounts = next.usage !== reading.usage;
        reading = next;
        if (hasNewCounts) tolerating(save);
      });
      close(wasReadable || reading.final ? cost() : ceiling());
      return reading.final;
    },
  };
}
