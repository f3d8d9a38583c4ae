import { appendFileSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { alertsRecord, openAlerts } from "../../journal/alerts.ts";
import { openJournal } from "../../journal/journal.ts";
import { beatSchema } from "../protocol.ts";
import { createBeats } from "./beats.ts";
import { openOutbox } from "./outbox.ts";

const MINUTE = 60_000;
const now = () => new Date().toISOString();

let folder = "";
let state = "";
let results;
let sent;
beforeEach(() => {
  vi.useFakeTimers();
  folder = mkdtempSync(join(tmpdir(), "beats-"));
  state = "working";
  results = { beat: { outcome: "sent", workflow: "active" }, alert: { outcome: "sent" } };
  sent = { beat: [], alert: [] };
});
afterEach(() => {
  vi.useRealTimers();
  rmSync(folder, { recursive: true, force: true });
});

async function send(message) {
  const result = results[message.type];
  if (result.outcome === "sent") sent[message.type].push(message.beat ? beatSchema.parse(message.beat) : message.text);
  return result;
}

/** Any warden before it has ended. */
function startWarden() {
  // Clearing the timers also winds the clock back.
  const nowMs = Date.now();
  vi.clearAllTimers();
  vi.setSystemTime(nowMs);
  const alerts = openAlerts(folder, openOutbox(folder, send).watching(openJournal(folder)));
  const beats = createBeats({
    folders: { journal: folder, log: folder },
    box: async () => ({ name: "kit", repository: "acme/kit" }),
    loopState: () => state,
    lastSessionAt: () => undefined,
    alerts,
    send,
  });
  async function pass(minutes) {
    for (let step = 0; step < minutes * 2; step++) {
      await vi.advanceTimersByTimeAsync(MINUTE / 2);
      await beats.tick();
    }
    await vi.advanceTimersByTimeAsync(0);
  }
  return { ...beats, alerts, pass };
}

const shown = () =>
  alertsRecord.parse(readFileSync(join(folder, "alerts.json"), "utf8")).alerts.map(({ cause }) => cause);
const deliveries = () => join(folder, "deliveries.jsonl");
const deliver = (event) =>
  appendFileSync(deliveries(), `${JSON.stringify({ format: 1, time: now(), repository: "acme/kit", ...event })}\n`);
const push = (changes) => ({
  type: "push",
  unlisted: 0,
  refs: [{ ref: "refs/heads/fix", from: "a", to: "b", outcome: "done", ...changes }],
});
const pullRequest = (number, outcome = "done") => ({
  type: "pull-request",
  action: "open",
  outcome,
  title: `Fix ${number}`,
  url: `https://github.com/acme/kit/pull/${number}`,
});

describe("beats", () => {
  it("come each quarter of an hour, soon after a change, and once after the clock jumps", async () => {
    const warden = startWarden();
    await warden.pass(59);
    expect(sent.beat).toHaveLength(4);
    state = "done";
    await warden.pass(0.5);
    expect(sent.beat[4].state).toBe("done");
    for (const hours of [8, -8]) {
      vi.setSystemTime(Date.now() + hours * 60 * MINUTE);
      await warden.pass(5);
    }
    expect(sent.beat).toHaveLength(7);
  });

  it("count work from when it was set going, through waits and restarts", async () => {
    await startWarden().pass(1);
    state = "waiting";
    await startWarden().pass(1);
    for (const next of ["working", "paused", "working"]) {
      state = next;
      await startWarden().pass(1);
    }
    const began = sent.beat[0].activeSince;
    expect(sent.beat.map(({ activeSince }) => activeSince === began)).toEqual([true, true, true, false, false]);
  });

  it("end with `stopped`, unless the stop is given up", async () => {
    const warden = startWarden();
    await Promise.all([warden.tick(), warden.stopping(), warden.tick()]);
    await warden.pass(9);
    expect(sent.beat.at(-1).state).toBe("stopped");
    await warden.pass(2);
    expect(sent.beat.at(-1).state).toBe("working");
  });

  it.each([
    [push({}), true],
    [pullRequest(1), true],
    [push({ outcome: "refused" }), false],
    [push({ to: "0".repeat(40) }), false],
    [push({ ref: "refs/tags/v1" }), false],
    [pullRequest(1, "failed"), false],
    [{ type: "issue", action: "open", outcome: "done" }, false],
  ])("count %j as a delivery: %s", async (event, counts) => {
    const time = now();
    deliver(event);
    await startWarden().pass(1);
    expect(sent.beat[0].lastDeliveryAt).toBe(counts ? time : null);
  });

  it.each([
    [{ outcome: "sent", workflow: "disabled" }, "heartbeat-disabled"],
    [{ outcome: "rejected" }, "github-login"],
  ])("that get %j raise one alert, which outlasts an outage and ends with its cause", async (result, cause) => {
    const warden = startWarden();
    for (const beat of [result, { outcome: "failed" }, result]) {
      results.beat = beat;
      await warden.pass(20);
      expect(shown()).toEqual([cause]);
    }
    results.beat = { outcome: "sent", workflow: "active" };
    await warden.pass(20);
    expect([shown(), sent.alert.length]).toEqual([[], 1]);
  });
});

describe("a new pull request", () => {
  it("is told once, across a restart and a rotation of the record, and stands for a day", async () => {
    deliver(pullRequest(1));
    await startWarden().pass(1);
    const warden = startWarden();
    await warden.pass(1);
    deliver(pullRequest(2));
    renameSync(deliveries(), `${deliveries()}.1`);
    deliver(pullRequest(3, "failed"));
    deliver({ ...pullRequest(4, "unknown"), url: undefined });
    await warden.pass(1);
    expect(sent.alert).toEqual([
      'The agent opened the pull request "Fix 1".',
      'The agent opened the pull request "Fix 2".',
      'The agent may have opened the pull request "Fix 4".',
    ]);
    expect(shown()).toHaveLength(3);
    vi.setSystemTime(Date.now() + 24 * 60 * MINUTE);
    await warden.pass(1);
    expect(shown()).toEqual([]);
  });

  it("is told only so often", async () => {
    for (let number = 1; number <= 200; number++) deliver(pullRequest(number));
    await startWarden().pass(1);
    expect([shown().length, sent.alert.length]).toEqual([5, 50]);
    expect(sent.alert.at(-1)).toContain("No more will be announced");
  });
});

describe("the webhook", () => {
  it("gets each alert once and in order, after an outage and a restart", async () => {
    results.alert = { outcome: "failed", problem: "down" };
    const first = startWarden();
    for (const text of ["One", "Two", "One"]) first.alerts.raise({ cause: text, text, next: "Look." });
    await first.pass(30);
    const second = startWarden();
    await second.pass(1);
    results.alert = { outcome: "sent" };
    await second.pass(6);
    await startWarden().pass(1);
    expect(sent.alert).toEqual([expect.stringMatching(/UTC\) One$/), expect.stringMatching(/UTC\) Two$/)]);
  });

  it("gets an alert that cannot be written down", async () => {
    const warden = startWarden();
    rmSync(folder, { recursive: true });
    const complaints = vi.spyOn(console, "error").mockImplementation(() => {});
    warden.alerts.raise({ cause: "storage", text: "Full", next: "Look." });
    await warden.pass(1);
    complaints.mockRestore();
    expect(sent.alert).toEqual(["Full"]);
  });
});
