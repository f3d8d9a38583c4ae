import { expect, test } from "vitest";
import { waitForBox } from "./wait-for-box.ts";

/** The obstacle goes, or the run is cancelled, after twenty looks. */
async function bringUpsWhile(obstacle: "paused" | "down" | "full", { cancels = false } = {}) {
  let [looks, bringUps] = [0, 0];
  const lasts = (kind: string) => kind === obstacle && (cancels || looks < 20);
  await waitForBox({
    supervisor: { bringUp: async () => void bringUps++, fault: () => (lasts("down") ? "It is held." : undefined) },
    shortage: async () => (lasts("full") ? "/srv is large" : undefined),
    isPaused: () => lasts("paused"),
    isCancelled: () => cancels && looks >= 20,
    onWait: () => void looks++,
    everyMs: 0,
  });
  return { looks, bringUps };
}

test.each(["paused", "down", "full"] as const)(
  "a run that waits while %s brings the box up only at the end",
  async (why) => {
    expect(await bringUpsWhile(why)).toEqual({ looks: 20, bringUps: 1 });
    expect(await bringUpsWhile(why, { cancels: true })).toEqual({ looks: 20, bringUps: 0 });
  },
);
