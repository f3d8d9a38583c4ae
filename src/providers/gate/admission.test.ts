import { describe, expect, it } from "vitest";
import { describeLogins } from "../../login/cli/status.ts";
import { PLACEHOLDER } from "../placeholder.ts";
import { ALL, ruleOf, setUp } from "./test-rig.ts";

describe("the limits", () => {
  it("one daily cap counts every provider, and refuses in the shape of each format", async () => {
    const { ask, seen } = await setUp({ model: { daily_cap_usd: 3 } });
    for (const [provider, format] of [
      ["anthropic", "messages"],
      ["openai", "responses"],
      ["gateway", "chat"],
    ])
      expect((await ask(provider, format)).status).toBe(200);
    const replies = await Promise.all(ALL.map((format) => ask("foundry", format)));
    const error = { type: "billing_error", message: expect.stringContaining("daily spending cap of $3") };
    const ofOpenai = [402, { error: { ...error, param: null, code: "daily-cap" } }];
    expect(replies.map(({ status, body }) => [status, JSON.parse(body)])).toEqual([
      [402, { type: "error", error }],
      ofOpenai,
      ofOpenai,
    ]);
    expect(seen).toHaveLength(3);
  });

  it("a subscription neither lifts another provider's cap nor uses it up", async () => {
    const prices = { dear: { input: 1, output: 2400 } };
    const { gate, ask, seen, statusOf } = await setUp({ model: { prices, providers: ["gateway"] } });
    gate.store.storeModel({ kind: "subscription", token: "sk-ant-oat01-made-up" });
    const statuses = [];
    for (const provider of ["anthropic", "gateway", "gateway", "anthropic"]) {
      statuses.push((await ask(provider, "messages", { model: "dear" })).status);
      gate.restart();
    }
    expect(statuses).toEqual([200, 200, 402, 200]);
    expect(JSON.stringify(seen[1])).not.toMatch(/oat01|oauth/);
    expect((await statusOf("anthropic")).spend).toMatchObject({ usd: 180, capUsd: null });
    expect((await statusOf("gateway")).spend).toMatchObject({ usd: 60, capUsd: 50 });
    const rows = (provider) => gate.status().then((status) => describeLogins(status, 0, provider).join("\n"));
    expect(await rows("gateway")).toMatch(
      /^Model,gateway: logged in.*\nSpend,\$60.00 of \$50.00 today \(UTC\); the cap is reached/,
    );
    expect(await rows("anthropic")).toMatch(/Provider,gateway: .*\$60.00 of \$50.00.*\nSpend,.*no daily cap/);
  });

  it("a task's budget holds at any provider", async () => {
    const { gate, ask } = await setUp();
    gate.limits().setOpen([{ id: "s1", allowanceUsd: 1 }]);
    const headers = { authorization: `Bearer ${PLACEHOLDER}.s1.${PLACEHOLDER}` };
    expect((await ask("openai", "responses", {}, headers)).status).toBe(200);
    expect(ruleOf(await ask("gateway", "chat", {}, headers))).toBe("task-budget");
  });

  it("an account with no credit is told from one that is asked too often", async () => {
    const types = ["requests", "insufficient_quota"];
    const answer = (response) =>
      response.writeHead(429).end(JSON.stringify({ error: { message: "No.", type: types.shift() } }));
    const { ask, statusOf } = await setUp({ answer });
    for (const noCredit of [false, true]) {
      await ask("openai", "responses");
      expect((await statusOf("openai")).answers.lastFailure).toMatchObject({ status: 429, noCredit });
    }
  });
});
