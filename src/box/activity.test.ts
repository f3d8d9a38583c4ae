import { expect, test } from "vitest";
import { decideState } from "./activity.ts";

const warden = (fields = {}, doing = undefined) => ({ wired: false, recovery: { doing }, ...fields });

test.each([
  ["running", "running", warden({ wired: true }), undefined],
  ["running", "running", warden({ wired: true }, "a snapshot"), undefined],
  ["running", "running", warden({ wired: true }), "applying"],
  ["degraded", "running", warden(), undefined],
  ["degraded", "degraded", undefined, undefined],
  ["stopped", "stopped", undefined, undefined],
  ["stopped", "stopped", undefined, "applying"],
  // The words of a released warden, with no command on this machine.
  ["restoring", "degraded", warden({}, "a restore"), undefined],
  ["restoring", "degraded", warden({}, "the rest of a restore"), undefined],
  ["rebuilding", "running", warden({ wired: true }, "a rebuild"), undefined],
  ["repairing", "degraded", warden({}, "a new container"), "starting"],
  ["restoring", "stopped", undefined, "restoring"],
  ["starting", "stopped", undefined, "starting"],
  ["starting", "degraded", warden({ isBringingUp: true }), undefined],
  ["applying", "degraded", warden({ isBringingUp: true }), "applying"],
  ["stopping", "degraded", undefined, "stopping"],
])("%s: containers %s, warden %j, command %s", (expected, state, warden, command) => {
  expect(decideState({ box: { state }, warden, command })).toBe(expected);
});

test("a box is partly destroyed only once `destroy` has gone", () => {
  const box = { state: "stopped", isBeingDestroyed: true };
  expect([decideState({ box, command: "destroying" }), decideState({ box })]).toEqual([
    "destroying",
    "partly destroyed",
  ]);
});
