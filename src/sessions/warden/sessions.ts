import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { restartBox } from "../../box/warden/restart-box.ts";
import type { JournalEntry, SessionEnd, SessionKind } from "../../journal/entry.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { hasDeliveredSince } from "../../network/warden/gate-log.ts";
import type { Warden } from "../../warden/context.ts";
import { gateStatus } from "../../warden/gate-client.ts";
import { commitsSince, endSessionProcesses, refTips } from "../control/box-commands.ts";
import { runSession, type SessionReport, spentSince } from "../control/session.ts";
import type { LoopState, RunningSession } from "../loop-state.ts";
import type { Store } from "./loop/store.ts";
import { recordEnd, recordStart } from "./session-record.ts";
import { clearSettingAlerts } from "./setting-alerts.ts";

const KEPT_TASK_TEXT = 2000;

export type SessionSpec = Partial<Pick<RunningSession, "told" | "toldUpTo">> & {
  kind: SessionKind;
  /** What the lists of sessions show of it. */
  title: string;
  prompt: string;
  /** The defaults are the box's model and its repository. */
  model?: string;
  folder?: string;
  task?: string;
  onEntry?(entry: JournalEntry): void;
  /** What its end changes in the loop's state. It is stored in the same write that closes the session. */
  settle(state: LoopState, report: SessionReport): LoopState;
};

type Hooks = {
  /** Brings the gate's mail into the state, and the state's messages to the gate. */
  exchangeMail(): Promise<void>;
  afterSession(): void;
};

export type Sessions = ReturnType<typeof createSessions>;

/** Sorts by time, and can name a file. */
export function newSessionId(): string {
  return `${new Date().toISOString().replace(/[-:]/g, "").replace("T", "-").slice(0, 15)}-${randomBytes(2).toString("hex")}`;
}

function failedToRun(error: unknown): SessionReport {
  return { outcome: "failed", summary: errorMessage(error), hasDelivered: false, hasReachedModel: false };
}

const logins = async () => (await gateStatus())?.logins;

/** Runs one session at a time, and keeps its record. */
export function createSessions(warden: Warden, store: Store, hooks: Hooks) {
  const { engine, installed, journal } = warden;
  let current: { controller: AbortController; ended: Promise<unknown> } | undefined;

  /** Resolves only once no process of any session is left. */
  async function clearBox(): Promise<void> {
    const { name } = await installed();
    // The first try may be ended by what it is there to end.
    for (let tries = 0; tries < 2; tries++) {
      if (!(await engine.box(name).isRunning())) return;
      if (await endSessionProcesses(engine, name)) return;
    }
    await restartBox(warden, "it could not run a command, as happens when its processes or memory are used up.");
  }

  function begin(kind: SessionKind, task: string, told: number[] = [], toldUpTo = 0): RunningSession {
    const running = { id: newSessionId(), kind, task, startedAtMs: Date.now(), told, toldUpTo };
    store.update((state) => ({ ...state, running }));
    return running;
  }

  async function runAndRecord(spec: SessionSpec, running: RunningSession, signal: AbortSignal): Promise<void> {
    const { folder } = spec;
    const onEvent = recordStart(warden, running, spec.prompt, spec.onEntry);
    let commits: SessionEnd["commits"] = [];
    const attempt = async () => {
      const [{ name, model, walls, project }] = await Promise.all([installed(), clearBox(), hooks.exchangeMail()]);
      const startedAtMs = Date.now();
      const [gate, tips] = await Promise.all([logins(), refTips(engine, name, folder)]);
      const before = { folder, tips, spend: gate?.spend };
      store.update((state) => ({ ...state, running: { ...(state.running ?? running), before } }));
      return runSession(engine, {
        ...spec,
        box: name,
        session: running.id,
        model: spec.model ?? model,
        subfolder: project.folder,
        isRepair: running.kind === "repair" || running.kind === "free-space",
        limits: walls.sessions,
        signal,
        onEvent,
        gate,
        readGate: logins,
        cleanUp: clearBox,
        async hasDelivered() {
          commits = await commitsSince(engine, name, tips, folder);
          return commits.length > 0 || hasDeliveredSince(startedAtMs);
        },
      });
    };
    const report = await attempt().catch(failedToRun);
    // `walledbox done` must be known before the next step is chosen.
    await hooks.exchangeMail();
    const { present, problems = [] } = report.settings ?? {};
    if (present) clearSettingAlerts(warden.alerts, [...present, ...problems.map(({ setting }) => setting)]);
    const end = recordEnd(warden, running, { ...report, commits });
    store.update((state) => ({ ...spec.settle(state, report), running: undefined }));
    spec.onEntry?.(end);
    hooks.afterSession();
  }

  return {
    /** The caller must have seen that none is running. */
    async run(spec: SessionSpec): Promise<void> {
      const other = store.get().running;
      if (other) {
        throw new Failure(`The session ${other.id} is still running in this box.`, {
          next: "Watch it with `walledbox logs -f`, or end it with `walledbox pause`.",
        });
      }
      const running = begin(spec.kind, shortened(spec.title, KEPT_TASK_TEXT), spec.told, spec.toldUpTo);
      const controller = new AbortController();
      const ended = runAndRecord(spec, running, controller.signal).catch((error) => {
        store.update((state) => ({ ...state, running: undefined }));
        throw error;
      });
      current = { controller, ended };
      await current.ended;
    },

    /** Gives `work` the box in place of a session, as soon as none runs. It runs its own agents, and keeps their record. */
    async reserve(kind: SessionKind, task: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
      // It follows the running session at once, before the loop can start the next.
      while (store.get().running) {
        await current?.ended.catch(() => {});
        if (store.get().running) await sleep(100);
      }
      if (store.get().isPaused) return;
      begin(kind, task);
      const controller = new AbortController();
      const ended = clearBox()
        .then(() => work(controller.signal))
        .finally(async () => {
          await clearBox().catch(() => {});
          store.update((state) => ({ ...state, running: undefined }));
          hooks.afterSession();
        });
      current = { controller, ended: ended.catch(() => {}) };
      await ended;
    },
    /** Resolves once the running session, if there is one, has ended. */
    async interrupt(): Promise<void> {
      current?.controller.abort();
      await current?.ended;
    },

    /** An agent outlives the warden that started it, and would go on with nobody reading it. */
    closeAbandoned(settle: (state: LoopState) => LoopState): Promise<void> {
      const close = async ({ running } = store.get()) => {
        if (!running) return;
        // The next session clears the box again, and does not start unless it can.
        await clearBox().catch(() => {});
        await warden.supervisor.bringUp().catch(() => {});
        const { tips, folder, spend } = running.before ?? {};
        const commits = await commitsSince(engine, (await installed()).name, tips, folder);
        const events = journal.events();
        const isRecorded = events.some((entry) => entry.type === "session-ended" && entry.session === running.id);
        const summary = "The warden was stopped during this session.";
        const costUsd = spentSince(spend, await logins());
        const isReserved = running.kind === "audit" || running.kind === "wave";
        if (!isRecorded && !isReserved)
          recordEnd(warden, running, { outcome: "interrupted", summary, commits, costUsd });
        store.update((state) => ({ ...settle(state), running: undefined }));
        hooks.afterSession();
      };
      const ended = close();
      current = { controller: new AbortController(), ended };
      return ended;
    },
  };
}
