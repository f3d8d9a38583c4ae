import { expect, test, vi } from "vitest";
import { runTask } from "./run-task.ts";

vi.mock("./job-spec.ts", () => ({ jobSpec: () => ({}) }));

test("a report that is too long fails the task, with no wait for the job to end", async () => {
  const size = 16 * 1024 ** 2;
  async function* connection() {
    const header = Buffer.from([2, 0, 0, 0, 0, 0, 0, 0]);
    header.writeUInt32BE(size, 4);
    for (let count = 0; count < 5; count++) yield* [header, Buffer.alloc(size, "x")];
    throw new Error("It is still waiting.");
  }
  const engine = { withAttachedJob: (_spec, talk) => talk(connection()) };
  await expect(runTask({ engine }, { type: "read-mirror" })).rejects.toThrow("report is too long");
});
