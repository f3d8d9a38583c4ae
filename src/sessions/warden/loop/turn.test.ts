import { expect, test } from "vitest";
import { getPhase, NEW_LOOP } from "../../loop-state.ts";
import { sessionsSchema } from "../../settings.ts";
import { loopAlerts } from "./alerts.ts";
import { buildExchangeRequest, withMail } from "./mail.ts";
import { resumed, withClearInbox, withMessage, withTask } from "./owner.ts";
import { takeTurn } from "./turn.ts";

const HOUR = 3_600_000;
const DELIVERED = { outcome: "success", hasDelivered: true };
const IDLE = { outcome: "success" };
const FAILED = { outcome: "failed" };

/** A loop whose sessions end as `play` says, and that notes each thing it does. */
function rig() {
  const loop = {
    nowMs: 0,
    state: withTask(NEW_LOOP, { id: "t", text: "task", givenAtMs: 0 }),
    gate: { model: { kind: "api-key" }, spend: { day: "", usd: 0, capUsd: 3 } },
    box: "up",
    isShortOfRoom: false,
    canRenew: true,
    get: () => loop.state,
    update(change) {
      loop.state = change(loop.state);
    },
    alerts: () =>
      Object.entries(loopAlerts(loop.state, loop.nowMs)).flatMap(([cause, notice]) => (notice ? cause : [])),
    mail: (letter) => loop.update((state) => withMail(state, [{ id: JSON.stringify(letter), timeMs: 0, letter }])),
    /** Runs until the reports are used up, or for `forMs`. */
    async play(reports, forMs = 48 * HOUR) {
      const done = [];
      const left = [...reports];
      const effects = {
        now: () => loop.nowMs,
        walls: async () => sessionsSchema.parse({}),
        look: async () => loop,
        restartBox: async () => void done.push("restart"),
        renewSystem: async () => done.push("renew") && loop.canRenew,
        async runSession(kind, settle) {
          done.push(kind);
          const running = { kind, told: loop.state.messages.map(({ id }) => id), toldUpTo: loop.state.lastMessageId };
          loop.update((state) => ({ ...state, running }));
          const { during, ...report } = left.shift();
          during?.();
          loop.update((state) => ({ ...settle(state, { hasReachedModel: true, ...report }), running: undefined }));
        },
      };
      for (const endMs = loop.nowMs + forMs; left.length > 0 && loop.nowMs < endMs; ) {
        const waitMs = await takeTurn(loop, effects);
        loop.nowMs += waitMs;
      }
      return done.join(" ");
    },
  };
  return loop;
}

test("failures lead through each remedy to a stop, and resume begins again", async () => {
  const loop = rig();
  const tried = "work work work repair restart work repair renew work repair";
  expect(await loop.play(Array(20).fill(FAILED))).toBe(tried);
  expect([getPhase(loop.state), loop.alerts()]).toEqual(["parked", ["given-up"]]);
  loop.update(resumed);
  loop.canRenew = false;
  expect(await loop.play(Array(20).fill({ outcome: "stalled" }))).toBe(
    "work work work repair restart work repair renew",
  );
});

test("a repair is judged by the session after it", async () => {
  expect(await rig().play([FAILED, FAILED, FAILED, IDLE, DELIVERED, FAILED, FAILED, DELIVERED])).toBe(
    "work work work repair work work work work",
  );
  expect(await rig().play([FAILED, FAILED, FAILED, IDLE, FAILED, DELIVERED])).toBe(
    "work work work repair work restart work",
  );
});

test("a request that the model refuses is no reason to restart or renew the box", async () => {
  expect(await rig().play(Array(9).fill({ ...FAILED, cause: "refusal" }))).toBe("work work work repair");
});

test("the loop does not give up on sessions that fail and still commit", async () => {
  const loop = rig();
  expect(await loop.play(Array(40).fill({ ...FAILED, hasDelivered: true }))).not.toContain("renew");
  expect(loop.state.hasGivenUp).toBe(false);
});

test.each(["limit", "back-off", "needs-login", "out-of-money", "interrupted"])(
  "%s leads to no repair",
  async (outcome) => {
    expect(await rig().play(Array(6).fill({ outcome }))).toBe("work work work work work work");
  },
);

test("a repair that the model's service cut short is tried again", async () => {
  expect(await rig().play([FAILED, FAILED, FAILED, { outcome: "back-off" }, IDLE, DELIVERED])).toBe(
    "work work work repair repair work",
  );
});

test("five sessions that commit go on; five that change nothing back off and alert, until the owner speaks", async () => {
  const loop = rig();
  await loop.play(Array(5).fill(DELIVERED));
  expect([loop.nowMs, loop.alerts()]).toEqual([20_000, []]);
  await loop.play(Array(5).fill(IDLE));
  expect([loop.state.wait.untilMs - loop.nowMs, loop.alerts()]).toEqual([240_000, ["nothing-delivered"]]);
  loop.update((state) => withMessage(state, { text: "Try this." }, loop.nowMs));
  expect(await loop.play([DELIVERED], 1)).toBe("work");
});

test("a limit is waited out, whatever the owner tells the agent and though the clock is set back", async () => {
  const loop = rig();
  await loop.play([{ outcome: "limit", retryAtMs: 3 * HOUR }]);
  loop.update((state) => withMessage(state, { text: "Hello." }, 0));
  loop.nowMs = -100 * HOUR;
  expect(await loop.play([DELIVERED], 3 * HOUR - 1)).toBe("");
  expect(getPhase(loop.state)).toBe("waiting");
  expect(await loop.play([DELIVERED], 60_000)).toBe("work");
});

test("no session starts at the cap, and one does when the day turns", async () => {
  const loop = rig();
  const dollar = { ...DELIVERED, during: () => loop.gate.spend.usd++ };
  expect(await loop.play(Array(4).fill(dollar), HOUR)).toBe("work work work");
  expect(loop.alerts()).toEqual(["daily-cap"]);
  loop.gate.spend.usd = 0;
  expect([await loop.play([dollar], 1), loop.alerts()]).toEqual(["work", []]);
});

test("a box that is held is waited for, and one that will not come up is mended", async () => {
  const loop = rig();
  loop.box = "held";
  expect(await loop.play([FAILED])).toBe("");
  loop.box = "down";
  expect(await loop.play(Array(5).fill(FAILED))).toBe("work work work repair restart work");
});

test("while room is short only repair sessions run, ever more seldom, and work starts as soon as there is room", async () => {
  const loop = rig();
  loop.isShortOfRoom = true;
  expect(await loop.play(Array(99).fill(IDLE), HOUR)).toBe(Array(8).fill("free-space").join(" "));
  loop.isShortOfRoom = false;
  expect(await loop.play([DELIVERED], 1)).toBe("work");
});

test("done puts the loop to sleep, and a message wakes it until the agent is done again", async () => {
  const loop = rig();
  const finishing = (text, task) => ({ ...IDLE, during: () => loop.mail({ type: "done", text, task }) });
  expect(await loop.play([finishing("Another task's.", "old"), finishing("All.", "t"), IDLE])).toBe("work work");
  expect([getPhase(loop.state), loop.alerts()]).toEqual(["done", ["done"]]);
  loop.update((state) => withClearInbox(state, 0));
  expect(loop.alerts()).toEqual([]);
  loop.update((state) => withMessage(state, { text: "One more thing." }, loop.nowMs));
  expect(await loop.play([DELIVERED, finishing("That too."), IDLE])).toBe("work work");
});

test("a message that a session took is told again unless that session succeeds", async () => {
  const loop = rig();
  function during() {
    loop.update((state) => withMessage(state, { text: "Use tabs." }, loop.nowMs));
    expect(buildExchangeRequest(loop.state).messages).toHaveLength(1);
    loop.mail({ type: "read", message: loop.state.lastMessageId });
    expect(buildExchangeRequest(loop.state).messages).toEqual([]);
  }
  await loop.play([{ ...FAILED, during }]);
  expect(loop.state.messages).toHaveLength(1);
  await loop.play([{ ...DELIVERED, during }]);
  expect(loop.state.messages).toEqual([]);
});

test("mail that the gate sends again is counted once, even after its question is answered", () => {
  const mail = [{ id: "a", timeMs: 0, letter: { type: "ask", text: "Which?" } }];
  const answered = withMessage(withMail(NEW_LOOP, mail), { text: "That.", answers: 1 }, 0);
  expect(withMail(answered, mail)).toMatchObject({ questions: [], messages: [{ text: "That.", answers: "Which?" }] });
  expect(() => withMessage(answered, { text: "That.", answers: 1 }, 0)).toThrow("No question 1");
});
