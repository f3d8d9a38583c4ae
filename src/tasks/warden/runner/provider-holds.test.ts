import { expect, test } from "vitest";
import { resumed } from "../../../sessions/warden/loop/owner.ts";
import { rig, until } from "./test-rig.ts";

const ELSEWHERE = { provider: "gateway", model: "m" };
const gateway = (login = { kind: "api-key" }, formats = ["messages"]) => [{ name: "gateway", formats, login }];

test("a task whose provider has no login waits alone, with an alert, and goes on after the login", async () => {
  const { add, reach, gate, queue, raised, sessions } = rig();
  gate.providers = gateway(null, []);
  add(ELSEWHERE);
  add();
  await reach("queued", "review");
  await until(() => expect(queue.rows()[0].heldBecause).toBe('the provider "gateway" needs a login'));
  expect([...raised.values()]).toMatchObject([{ next: expect.stringContaining("login model --provider gateway") }]);
  gate.providers = gateway();
  await reach("review", "review");
  expect([sessions(), raised.size]).toEqual(["t2 t1", 0]);
});

test("a box whose own provider has no login still runs the tasks of another", async () => {
  const { add, reach, gate, store, sessions } = rig();
  Object.assign(gate, { model: null, providers: gateway() });
  add();
  add(ELSEWHERE);
  await reach("queued", "review");
  await until(() => expect(store.get().blocked?.by).toBe("login"));
  expect(sessions()).toBe("t2");
});

test.each([
  [{ outcome: "limit", retryAtMs: Date.now() + 3_600_000 }, "is not available until"],
  [{ outcome: "out-of-money", cause: "credit" }, "out of credit"],
  [{ outcome: "needs-login" }, "needs a login"],
])("%j at another provider holds only its tasks", async (report, reason) => {
  const { add, reach, gate, queue, sessions } = rig({ plays: { t1: [report] } });
  gate.providers = gateway({ kind: "api-key", rejected: report.outcome === "needs-login" });
  add(ELSEWHERE);
  add(ELSEWHERE);
  add();
  await reach("queued", "queued", "review");
  expect([sessions(), queue.rows()[1].heldBecause]).toEqual(["t1 t3", expect.stringContaining(reason)]);
});

test.each([
  [{ outcome: "back-off" }, "busy", "is not available until"],
  [{ outcome: "limit", retryAtMs: Date.now() + 3_600_000 }, "limit", "is not available until"],
  [{ outcome: "out-of-money", cause: "credit" }, "credit", "out of credit"],
])("%j at the box's own provider lets the tasks of another past, and is then waited for", async (report, wait, why) => {
  const plays = { t1: [report, "done"], t3: ["done, then stay"] };
  const { add, reach, inSession, gate, queue, box, store, installed, sessions, command } = rig({ plays });
  installed.walls.sessions.back_off_seconds = 600;
  gate.providers = gateway();
  add();
  add();
  await until(() => expect(store.get().wait?.reason).toBe(wait));
  add(ELSEWHERE);
  add(ELSEWHERE);
  await inSession("t3");
  await until(() => expect(queue.rows()[1].heldBecause).toContain(why));
  box.open.get("t3").end();
  await reach("queued", "queued", "review", "review");
  await until(() => expect([store.get().wait?.reason, store.get().running]).toEqual([wait, undefined]));
  expect(sessions()).toBe("t1 t3 t4");
  command(resumed);
  await reach("review", "review", "review", "review");
});

test.each([
  ["another provider", null, 3, "t2"],
  ["the box's own provider", 3, null, "t1"],
])("a daily cap that holds only for %s lets the other tasks past", async (_, ownCapUsd, otherCapUsd, ran) => {
  const { add, gate, queue, store, sessions } = rig();
  gate.spend = { usd: 3, capUsd: ownCapUsd };
  gate.providers = [{ ...gateway()[0], spend: { usd: 3, capUsd: otherCapUsd } }];
  add(ELSEWHERE);
  add();
  await until(() => expect([queue.get(ran).state, store.get().blocked?.by]).toEqual(["review", "cap"]));
  expect(sessions()).toBe(ran);
});

test("a task whose own provider is unusable or keeps failing fails with no repair", async () => {
  const { add, reach, gate, queue, sessions } = rig({ plays: { t3: [{ outcome: "failed" }] } });
  gate.providers = gateway();
  add({ provider: "other", model: "m" });
  add({ provider: "gateway" });
  add(ELSEWHERE);
  add();
  await reach("agent", "agent", "sessions-failed", "review");
  expect(sessions()).toBe("t3 t3 t3 t3 t4");
  expect(queue.get("t1").ending.text).toMatch(/model\.providers.*task retry t1/s);
});

test("the box's own agent gets no session on a subscription that it may not use", async () => {
  const { add, reach, gate, installed, queue, sessions } = rig();
  installed.agent = "opencode";
  gate.model = { kind: "subscription" };
  add();
  add({ agent: "claude" });
  await until(() => expect(queue.get("t2").state).toBe("review"));
  expect(sessions()).toBe("t2");
  await reach("agent", "review");
  expect(queue.get("t1").ending.text).toContain("needs an API key");
});

test("resume ends the wait for another provider", async () => {
  const plays = { t1: [{ outcome: "out-of-money", cause: "credit" }, "done"] };
  const { add, reach, gate, queue, runner } = rig({ plays });
  gate.providers = gateway();
  add(ELSEWHERE);
  await until(() => expect(queue.rows()[0]).toMatchObject({ state: "queued", heldBecause: expect.any(String) }));
  runner.endWaits();
  await reach("review");
});
