import { expect, test, vi } from "vitest";
import { describeLosses } from "./losses.ts";

vi.mock("./records.ts", () => ({
  recordedSnapshots: async () => [],
  readRecoveryState: async () => ({ mirrored: { report: { branches: 1, refused: [] } } }),
}));

test("an earlier release's report is not taken to mean that the box still runs that release", async () => {
  expect(await describeLosses({}, { name: "box", parts: {} })).toMatch(
    /It fetches commits, stashes and uncommitted files.* If the box still runs an earlier release, run `walledbox upgrade`/,
  );
});
