import { expect, test } from "vitest";
import { dnsDiagnosis, loginDiagnoses } from "./logins.ts";

test("a VPN client's stand-in addresses are named, with the setting", () => {
  const answer = { allowed: false, rule: "reserved-address", reason: "", change: "", address: "198.18.0.7" };
  expect(dnsDiagnosis("a.test", answer).fix).toMatch(/VPN.*treat_as_public/);
});

test.each([
  [null, false],
  ["2030-03-01T00:00:00Z", false],
  ["2030-01-03T00:00:00Z", true],
])("a GitHub token that expires at %s needs a fix: %s", (expiresAt, needsFix) => {
  const github = { repository: "a/b", delivery: "direct", token: { expiresAt, rejected: false } };
  expect(
    loginDiagnoses({ model: { kind: "api-key" }, github }, Date.UTC(2030, 0, 1)).map(({ fix }) => fix !== undefined),
  ).toEqual([false, needsFix]);
});
