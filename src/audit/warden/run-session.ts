import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { answeringArguments, wholeEventsOf } from "../../agents/claude/whole-events.ts";
import { aroundPauses, within } from "../../box/control/timeouts.ts";
import { GUEST_ID } from "../../box/paths.ts";
import { SESSION_VARIABLE } from "../../inbox/paths.ts";
import { describeSettingProblem } from "../../journal/describe.ts";
import { hasCompleted, type SettingProblem, type TranscriptLine } from "../../journal/entry.ts";
import { doubledMs } from "../../lib/backoff.ts";
import { shortened, shortTime } from "../../lib/plain-text.ts";
import type { LoginStatus } from "../../login/status.ts";
import type { Installed } from "../../policy/installed.ts";
import { runAgent } from "../../sessions/control/run-agent.ts";
import { spentSince, summaryOf } from "../../sessions/control/session.ts";
import { startAgent } from "../../sessions/control/start-agent.ts";
import { isCapReached, judgeSession } from "../../sessions/outcome.ts";
import { newSessionId } from "../../sessions/warden/sessions.ts";
import { raiseSettingAlert } from "../../sessions/warden/setting-alerts.ts";
import type { StorageWatch } from "../../storage/warden/watch.ts";
import type { Warden } from "../../warden/context.ts";
import { gateStatus } from "../../warden/gate-client.ts";
import type { Assignment, Workshop } from "../environment.ts";
import type { RunOrder } from "../protocol.ts";
import type { RunStore } from "./run-store.ts";

// One agent of an audit or a wave. Several work at once, so each is ended by its own mark.

export type Bench = {
  warden: Warden;
  store: RunStore;
  installed: Installed;
  signal: AbortSignal;
  shortage: StorageWatch["shortage"];
};

export const AS_GUEST = ["setpriv", `--reuid=${GUEST_ID}`, `--regid=${GUEST_ID}`, "--clear-groups"];

const END_MARKED = 'kill -9 $(grep -lzxF "$1" /proc/[0-9]*/environ | cut -d/ -f3)';
const LOOK_EVERY_MS = 2000;
const LONGEST_BACK_OFF_MS = 30 * 60_000;
const ALERT = "run-waits";

/** Brings the run's cost up to date. While it has the box, all that the gate meters is its own. */
export async function meter({ store }: Bench): Promise<LoginStatus | undefined> {
  const gate = (await gateStatus())?.logins;
  const { day, usd } = gate?.spend ?? {};
  if (day !== undefined && usd !== undefined && !isDeepStrictEqual(store.latest()?.spend, { day, usd })) {
    store.change((run) => ({ costUsd: run.costUsd + (spentSince(run.spend, gate) ?? 0), spend: { day, usd } }));
  }
  return gate;
}

function obstacleOf(gate: LoginStatus | undefined, notBeforeMs = 0): { text: string; next?: string } | undefined {
  if (Date.now() < notBeforeMs) return { text: `the model's service, until ${shortTime(notBeforeMs)} UTC` };
  if (!gate) return { text: "the gate" };
  if (!gate.model || gate.model.rejected) return { text: "a login", next: "Run `walledbox login model`." };
  if (!gate.spend) return { text: "the gate" };
  if (isCapReached(gate))
    return {
      text: "00:00 UTC, since the daily cap is reached",
      next: "To go on sooner, raise model.daily_cap_usd and run `walledbox install`.",
    };
  return undefined;
}

async function waitForModel(bench: Bench, onOutput: Assignment["onOutput"]): Promise<LoginStatus | undefined> {
  for (;;) {
    const gate = await meter(bench);
    const forRoom = (await bench.shortage()) && { text: "room in the box", next: "See `walledbox storage`." };
    const obstacle = forRoom || obstacleOf(gate, bench.store.latest()?.notBeforeMs);
    if (!obstacle) {
      bench.warden.alerts.clear(ALERT);
      return gate;
    }
    onOutput(`waiting for ${obstacle.text}\n`);
    if (obstacle.next)
      bench.warden.alerts.raise({
        cause: ALERT,
        text: `The ${bench.store.latest()?.order.kind} waits for ${obstacle.text}.`,
        next: obstacle.next,
      });
    await sleep(LOOK_EVERY_MS, undefined, { signal: bench.signal });
  }
}

async function runOnce(bench: Bench, kind: RunOrder["kind"], work: Assignment) {
  const {
    warden: { engine, journal },
    installed: { name: box, walls },
    signal,
  } = bench;
  const before = await waitForModel(bench, work.onOutput);
  signal.throwIfAborted();
  const [session, startedAtMs] = [newSessionId(), Date.now()];
  const transcribe = journal.openTranscript(session);
  journal.record({ type: "session-started", session, kind, task: shortened(work.title, 200) });
  transcribe({ type: "prompt", text: work.prompt });

  let answer: unknown;
  const watch = {
    signal,
    maxSilenceMs: walls.sessions.max_silence_minutes * 60_000,
    maxLengthMs: walls.sessions.max_hours * 3_600_000,
    onLine(line: TranscriptLine) {
      transcribe(line);
      if (line.type === "tool") work.onOutput(`${shortened(`${line.name} ${line.text}`.replace(/\s+/g, " "), 100)}\n`);
    },
    onSettingProblem: (problem: SettingProblem) => raiseSettingAlert(bench.warden.alerts, session, problem),
    onRawLine(line: string) {
      for (const event of wholeEventsOf(line)) if (event.type === "result") answer = event.structured;
    },
  };
  const wrapper = work.asGuest ? [...AS_GUEST, "env", `HOME=${work.folder}.home`] : [];
  const start = {
    box,
    session,
    model: work.model,
    folder: work.folder,
    gate: before,
    wrapper,
    args: answeringArguments(work.shape),
  };
  const ran = await runAgent(await aroundPauses(engine, box, () => startAgent(engine, start)), work.prompt, watch);

  const gate = await meter(bench);
  const command = [...wrapper, "sh", "-c", END_MARKED, "end", `${SESSION_VARIABLE}=${session}`];
  await within(20_000, engine.box(box).exec({ command })).catch(() => {});
  const verdict = judgeSession({
    ...ran,
    startedAtMs,
    endedAtMs: Date.now(),
    hasDelivered: false,
    costUsd: undefined,
    gate,
  });
  const summary = summaryOf(ran, verdict, walls.sessions);
  const settingProblems = ran.settings?.problems ?? [];
  journal.record({ type: "session-ended", session, outcome: verdict.outcome, summary, commits: [], settingProblems });
  signal.throwIfAborted();
  return { ...verdict, summary, answer, settingProblems };
}

/** Runs sessions until one ends by the agent's own doing. What the model's service cuts short is no try. */
export async function runAssignment(
  bench: Bench,
  kind: RunOrder["kind"],
  work: Assignment,
): ReturnType<Workshop["session"]> {
  for (let setbacks = 0; ; setbacks++) {
    const { outcome, retryAtMs = 0, summary, answer, settingProblems } = await runOnce(bench, kind, work);
    const failed = (text: string) => ({ problem: [text, ...settingProblems.map(describeSettingProblem)].join(" ") });
    if (hasCompleted(outcome) && answer !== undefined) return { answer };
    if (hasCompleted(outcome)) return failed("The session ended without an answer in the required shape.");
    if (outcome === "failed" || outcome === "stalled") return failed(`The session ${outcome}: ${summary}`);
    const backOffMs = doubledMs(bench.installed.walls.sessions.back_off_seconds * 1000, setbacks, LONGEST_BACK_OFF_MS);
    bench.store.change((run) => ({ notBeforeMs: Math.max(run.notBeforeMs ?? 0, retryAtMs, Date.now() + backOffMs) }));
  }
}
