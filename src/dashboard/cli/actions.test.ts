import { expect, test, vi } from "vitest";
import { createActions } from "./actions.ts";

test("an accept that does not say what the page showed never reaches the box", async () => {
  const open = vi.fn(() => Promise.reject(new Error("It reached the box.")));
  const change = (request) => createActions({ open })["change-tasks"]({ box: "shop", request });
  await expect(change({ type: "accept", ids: ["t1"] })).rejects.toMatchObject({ status: 400 });
  expect(open).not.toHaveBeenCalled();
  await expect(change({ type: "accept", ids: ["t1"], seenCommit: null })).rejects.toThrow("It reached the box.");
});
