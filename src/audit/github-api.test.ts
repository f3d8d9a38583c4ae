import { expect, test } from "vitest";
import { canPush, openOnGithub } from "./github.ts";

const reply = (status, body, headers = "") => ({
  code: status < 400 ? 0 : 1,
  stdout: `HTTP/1.1 ${status} Status\n${headers}Content-Type: application/json\r\n\r\n${JSON.stringify(body)}`,
  stderr: "",
  isCut: false,
});
const LIMITED = reply(403, { message: "You have exceeded a secondary rate limit." });

/** A box whose `gh` gives these replies in turn, and the last for good. */
function boxSaying(...replies) {
  const waitsMs = [];
  const context = {
    repository: "acme/kit",
    exec: async () => (replies.length > 1 ? replies.shift() : replies[0]),
    wait: async (ms) => void waitsMs.push(ms),
  };
  return { context, waitsMs };
}

test("a write waits a second, and then as long as a rate limit says", async () => {
  const { context, waitsMs } = boxSaying(reply(429, {}, "Retry-After: 7\r\n"), reply(201, { number: 3 }));
  expect(await openOnGithub(context, "issues", {})).toBe(3);
  expect(waitsMs).toEqual([1000, 7000]);
});

test("a limit that lasts doubles the wait, fails in the end, and is not taken for a missing right", async () => {
  const { context, waitsMs } = boxSaying(LIMITED);
  await expect(canPush(context, "ada")).rejects.toThrow("rate limit still held");
  expect(waitsMs.map((ms) => ms / 60_000)).toEqual([1, 2, 4, 8, 16, 32]);
});

test.each([
  [reply(200, { permission: "admin" }), true],
  [reply(200, { permission: "read" }), false],
  [reply(403, { message: "Must have push access to view collaborator permission." }), false],
])("only GitHub's word shows that an account may push (%#)", async (said, expected) => {
  expect(await canPush(boxSaying(said).context, "ada")).toBe(expected);
});

test.each([
  [reply(502, {}), "Could not ask GitHub"],
  [{ ...reply(200, { permission: "admin" }), isCut: true }, "longer than 8 MiB"],
  [{ ...reply(200, {}), stdout: "nonsense" }, "cannot be read"],
])("an answer that is not whole is a failure that says so (%#)", async (said, message) => {
  await expect(canPush(boxSaying(said).context, "ada")).rejects.toThrow(message);
});
