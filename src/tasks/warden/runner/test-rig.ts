// The real runner, queue and loop decisions. The box and the model are played here.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, onTestFinished, vi } from "vitest";
import type { Alert } from "../../../journal/alerts.ts";
import type { SessionKind } from "../../../journal/entry.ts";
import { focusOnProvider, type LoginStatus } from "../../../login/status.ts";
import type { Installed } from "../../../policy/installed.ts";
import type { SessionReport } from "../../../sessions/control/session.ts";
import { type LoopState, NEW_LOOP, type RunningSession } from "../../../sessions/loop-state.ts";
import { sessionsSchema } from "../../../sessions/settings.ts";
import { type LoopAccess, runRound } from "../../../sessions/warden/loop/round.ts";
import type { Store } from "../../../sessions/warden/loop/store.ts";
import { type LoopEffects, takeTurn } from "../../../sessions/warden/loop/turn.ts";
import type { ParallelSession } from "../../../sessions/warden/parallel-session.ts";
import type { Sessions } from "../../../sessions/warden/sessions.ts";
import type { Warden } from "../../../warden/context.ts";
import type { Draft } from "../../new-task.ts";
import { taskSettingsSchema } from "../../settings.ts";
import type { Task } from "../../task.ts";
import { openQueue, type Queue } from "../queue.ts";
import { startRunner } from "./runner.ts";

/** What a session does: it says that it is done, stays until it is ended, or ends with this report. */
type Play = "done" | "stay" | "done, then stay" | Partial<SessionReport>;
type Played = { box: ReturnType<typeof playBox> };
type Scope = { warden: Played };

vi.mock("../../../sessions/warden/parallel-session.ts", () => ({
  runParallelSession: ({ box }: Played, session: ParallelSession) => box.session(session),
}));
vi.mock("../../../sessions/control/box-commands.ts", () => ({
  endSessionProcesses: async (engine: { isJammed: boolean }) => !engine.isJammed,
}));
vi.mock("../../../providers/control/read-ledger.ts", () => ({
  readLedger: async ({ costs }: { costs: unknown[] }) => ({ costs }),
}));
vi.mock("../../../sessions/warden/loop/briefing.ts", async (original) => ({
  ...(await original<object>()),
  describeBox: () => [],
}));
const logins = vi.hoisted((): { now?: LoginStatus } => ({}));
vi.mock("../../../warden/gate-client.ts", () => ({ gateStatus: async () => ({ logins: logins.now }) }));
vi.mock("../work/check.ts", () => ({ findCheck: async () => undefined }));
vi.mock("../work/verify.ts", () => ({ verifyTask: ({ warden }: Scope, task: Task) => warden.box.verify(task) }));
vi.mock("../work/worktree.ts", () => ({
  prepareWorktree: ({ warden }: Scope, task: Task, startFrom?: string) => warden.box.prepare(task, startFrom),
  saveWork: async ({ warden }: Scope, { id }: Task) => warden.box.did.push(`save ${id}`),
  removeWorktree: async ({ warden }: Scope, { id }: Task) => warden.box.did.push(`remove ${id}`),
}));

const FOLDER = mkdtempSync(join(tmpdir(), "runner-"));
afterAll(() => rmSync(FOLDER, { recursive: true, force: true, maxRetries: 3 }));

export const until = (assertion: () => unknown) => vi.waitFor(assertion, { timeout: 20_000, interval: 5 });

/** `plays` gives, for each task, what its sessions do in turn. The last is repeated. */
function playBox(queue: Queue, plays: Record<string, Play[]>) {
  const did: string[] = [];
  const open = new Map<string, ParallelSession>();
  return {
    ...{ did, open, costs: [], isWanted: false, isShortOfRoom: false },
    endRun: undefined as (() => void) | undefined,
    prepare: async (_task: Task, startFrom?: string) => ({ baseCommit: startFrom ?? "base" }),
    verify: async ({ id }: Task) => ({
      time: new Date().toISOString(),
      commit: `of-${id}`,
      result: "passed",
      output: "",
    }),
    async session(session: ParallelSession) {
      const { task = "", signal } = session;
      did.push(task);
      open.set(task, session);
      const list = plays[task] ?? ["done"];
      const play = list.length > 1 ? list.shift() : list[0];
      const { outcome = "success", ...report } = typeof play === "object" ? play : {};
      if (play === "done" || play === "done, then stay") queue.change(task, (old) => ({ ...old, claim: "Done." }));
      if ((play === "stay" || play === "done, then stay") && !signal.aborted)
        await new Promise((end) => Object.assign(session, { end }).signal.addEventListener("abort", end));
      open.delete(task);
      return {
        outcome: signal.aborted ? "interrupted" : outcome,
        summary: "",
        commits: [],
        hasReachedModel: true,
        ...report,
      };
    },
  };
}

type Options = {
  plays?: Record<string, Play[]>;
  /** Runs before the runner starts. */
  before?(parts: { queue: Queue; add(): string | undefined }): void;
  state?: Partial<LoopState>;
  parallel?: number;
};

export function rig({ plays = {}, before, state: given, parallel }: Options = {}) {
  const queue = openQueue(mkdtempSync(join(FOLDER, "queue-")), () => {});
  const walls = { ...sessionsSchema.parse({}), rest_seconds: 0.005, back_off_seconds: 0.02 };
  const installed = {
    ...{ name: "shop", agent: "claude", model: "opus", project: {} },
    tasks: taskSettingsSchema.parse({ parallel }),
    walls: { sessions: walls },
    caps: { memoryBytes: 8 * 1024 ** 3, processes: 4096 },
  } as Installed;
  const gate: LoginStatus = { model: { kind: "api-key" }, spend: { day: "", usd: 0, capUsd: 3 } };
  logins.now = gate;
  const raised = new Map<string, Omit<Alert, "since">>();
  const alerts = {
    causes: () => [...raised.keys()],
    raise: (alert: Omit<Alert, "since">) => raised.set(alert.cause, alert),
    clear: (cause: string) => raised.delete(cause),
  };
  const listeners: (() => void)[] = [];
  let state = { ...NEW_LOOP, ...given };
  let [wakeUp, isOver] = [new AbortController(), false];
  const store: Store = {
    get: () => state,
    update(change) {
      const old = state;
      state = change(state);
      if (JSON.stringify(old) !== JSON.stringify(state)) for (const listener of listeners) listener();
    },
  };
  const box = playBox(queue, plays);
  const engine = { costs: box.costs, isJammed: false };
  const warden = {
    ...{ box, engine, alerts },
    journal: { events: () => [], record() {} },
    installed: async () => installed,
    supervisor: { fault() {} },
  } as unknown as Warden;
  const add = (fields: Partial<Draft> = {}) =>
    queue.add([{ text: "Do it.", source: { type: "owner" }, ...fields }])[0]?.id;
  before?.({ queue, add });

  const loop: LoopAccess = {
    store,
    ready: Promise.resolve(),
    onChange: (listener) => listeners.push(listener),
    wake: () => wakeUp.abort(),
    interruptRun: async () => box.endRun?.(),
    hold: (work) => work(),
    async exchangeMail() {},
    mirrorSoon() {},
  };
  const runner = startRunner(warden, { queue, mail: { async syncGate() {} } }, loop);
  async function occupy(kind: SessionKind, work: () => Promise<void>): Promise<void> {
    store.update((old) => ({ ...old, running: { kind, told: old.messages.map(({ id }) => id) } as RunningSession }));
    await work();
    store.update((old) => ({ ...old, running: undefined }));
  }
  const sessions = {
    isWanted: () => box.isWanted,
    async reserve(kind, _title, work) {
      const controller = new AbortController();
      sessions.interrupt = async () => controller.abort();
      await occupy(kind, () => work(controller.signal));
      engine.isJammed = false;
    },
  } as Sessions;
  const effects: LoopEffects = {
    now: Date.now,
    walls: async () => walls,
    look: async () => ({
      box: "up",
      gate: focusOnProvider(gate, runner.provider(installed)),
      isShortOfRoom: box.isShortOfRoom,
    }),
    runRound: () => runRound({ warden, store, sessions, queue: runner, effects }),
    restartBox: async () => void box.did.push("restart"),
    renewSystem: async () => box.did.push("renew") > 0,
    runSession: (kind, settle) =>
      occupy(kind, async () => {
        box.did.push(kind);
        if (kind === "work") await new Promise((resolve) => Object.assign(box, { endRun: resolve }));
        if (kind === "free-space") box.isShortOfRoom = false;
        store.update((old) => settle(old, { outcome: "success", hasDelivered: true } as SessionReport));
      }),
  };
  async function keepGoing() {
    for (await runner.ready; !isOver; wakeUp = new AbortController())
      await sleep(await takeTurn(store, effects), undefined, { signal: wakeUp.signal, ref: false }).catch(() => {});
  }
  void keepGoing();
  onTestFinished(() => {
    isOver = true;
    // A warden is never stopped, so this one is left waiting, with nothing to do.
    state = NEW_LOOP;
    queue.rows = () => [];
    warden.installed = () => new Promise(() => {});
  });

  const states = () => queue.rows().map(({ state, ending }) => ending?.reason ?? state);
  return {
    ...{ queue, box, add, store, gate, installed, runner, engine, raised },
    reach: (...expected: string[]) => until(() => expect(states()).toEqual(expected)),
    inSession: (...ids: string[]) => until(() => expect([...box.open.keys()].sort()).toEqual(ids)),
    sessions: () => box.did.filter((each) => !each.includes(" ")).join(" "),
    /** As the owner's commands do. */
    command(change: (state: LoopState) => LoopState) {
      store.update(change);
      loop.wake();
    },
  };
}
