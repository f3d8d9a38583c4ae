import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { createHold } from "./hold.ts";

test("a session waits for every change, including one that fails and one that comes while it waits", async () => {
  const hold = createHold();
  const order = [];
  const change = (name) => hold.during(() => nextTurn().then(() => order.push(name)));
  const failed = hold.during(() => Promise.reject(new Error("refused")));
  const first = change("first");
  const session = hold.released().then(() => order.push("session"));
  await Promise.all([expect(failed).rejects.toThrow("refused"), first, change("second"), session]);
  expect(order).toEqual(["first", "second", "session"]);
});
