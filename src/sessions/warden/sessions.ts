import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { chooseAgent } from "../../agents/choose.ts";
import type { AgentRequest } from "../../agents/settings.ts";
import { restartBox } from "../../box/warden/restart-box.ts";
import { Held } from "../../box/warden/supervisor.ts";
import type { JournalEntry, SessionKind } from "../../journal/entry.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { compactTime, shortened } from "../../lib/plain-text.ts";
import { waitUntil } from "../../lib/wait.ts";
import { hasDeliveredSince } from "../../network/warden/gate-log.ts";
import { maskSecrets } from "../../secrets/summary.ts";
import type { Warden } from "../../warden/context.ts";
import { gateStatus } from "../../warden/gate-client.ts";
import { endSessionProcesses, refTips } from "../control/box-commands.ts";
import { runSession, type Session, type SessionReport } from "../control/session.ts";
import { ENGINE_NOTICES_WITHIN_MS } from "../control/stopped-part.ts";
import type { LoopState, RunningSession } from "../loop-state.ts";
import { recordAbandoned } from "./abandoned.ts";
import { type Counted, countCommits } from "./count-commits.ts";
import type { Store } from "./loop/store.ts";
import { recordEnd, recordStart } from "./session-record.ts";
import { clearSettingAlerts } from "./setting-alerts.ts";

const KEPT_TASK_TEXT = 2000;

export type SessionSpec = Partial<Pick<RunningSession, "told" | "toldUpTo">> & {
  kind: SessionKind;
  /** What the lists of sessions show of it. */
  title: string;
  prompt: string;
  /** The defaults are the box's agent and its repository. */
  request?: AgentRequest;
  folder?: string;
  task?: string;
  /** The id of that task in the queue. */
  taskId?: string;
  onEntry?(entry: JournalEntry): void;
  /** The agent starts only once this has resolved. */
  beforeAgent?(): Promise<void>;
  isBudgetSpent?: Session["isBudgetSpent"];
  /** What its end changes in the loop's state. It is stored in the same write that closes the session. */
  settle(state: LoopState, report: SessionReport): LoopState;
};

type Hooks = {
  /** Brings the gate's mail into the state, and the state's messages to the gate. */
  exchangeMail(): Promise<void>;
  /** These take the checkpoints, and never throw. The first resolves to why it could not, if so. */
  beforeSession(running: RunningSession, signal: AbortSignal): Promise<string | undefined>;
  afterSession(running: RunningSession): Promise<void>;
};

export type Sessions = ReturnType<typeof createSessions>;

/** Sorts by time, and can name a file. */
export function newSessionId(): string {
  return `${compactTime(Date.now())}-${randomBytes(2).toString("hex")}`;
}

async function failedToRun({ engine, installed }: Warden, error: unknown): Promise<SessionReport> {
  const isBoxUp = await installed()
    .then(({ name }) => engine.box(name).isRunning())
    .catch(() => false);
  const outcome = isBoxUp && !(error instanceof Held) ? "failed" : "interrupted";
  return { outcome, summary: errorMessage(error), hasDelivered: false, hasReachedModel: false };
}

const logins = async () => (await gateStatus())?.logins;

/** Runs one session at a time, and keeps its record. */
export function createSessions(warden: Warden, store: Store, hooks: Hooks) {
  const { engine, installed } = warden;
  let current: { controller: AbortController; ended: Promise<unknown> } | undefined;
  let isWardenEnding = false;
  let waitingToReserve = 0;

  /** Resolves only once no process of any session is left. */
  async function clearBox(): Promise<void> {
    const { name } = await installed();
    // The first try may be ended by what it is there to end.
    for (let tries = 0; tries < 2; tries++) {
      if (!(await engine.box(name).isRunning())) return;
      if (await endSessionProcesses(engine, name)) return;
    }
    const hasEnded = async () => !(await engine.box(name).isRunning());
    if (await waitUntil(hasEnded, { withinMs: ENGINE_NOTICES_WITHIN_MS })) return;
    await restartBox(warden, "it could not run a command, as happens when its processes or memory are used up.");
  }

  function begin(kind: SessionKind, task: string, told: number[] = [], toldUpTo = 0): RunningSession {
    const running = { id: newSessionId(), kind, task, startedAtMs: Date.now(), told, toldUpTo };
    store.update((state) => ({ ...state, running }));
    return running;
  }

  async function takeCheckpoint(running: RunningSession, signal: AbortSignal, onEntry?: SessionSpec["onEntry"]) {
    const text = await hooks.beforeSession(running, signal);
    if (!text) return;
    const entry = warden.journal.record({ type: "note", topic: "checkpoint", text });
    onEntry?.(entry);
  }

  async function runAndRecord(spec: SessionSpec, running: RunningSession, signal: AbortSignal): Promise<void> {
    const { folder } = spec;
    const choosing = installed().then((box) => chooseAgent(box, spec.request));
    const choice = await choosing.catch(() => undefined);
    const onEvent = recordStart(warden, { ...running, taskId: spec.taskId, choice }, spec.prompt, spec.onEntry);
    let counted: Counted | undefined;
    const count = () => countCommits(warden, store.get().running ?? running);
    const attempt = async () => {
      const [{ name, walls, project }] = await Promise.all([installed(), choosing, clearBox(), hooks.exchangeMail()]);
      await takeCheckpoint(running, signal, spec.onEntry);
      const startedAtMs = Date.now();
      const [gate, tips] = await Promise.all([logins(), refTips(engine, name, folder), spec.beforeAgent?.()]);
      const before = { folder, tips };
      store.update((state) => ({ ...state, running: { ...(state.running ?? running), before } }));
      return runSession(engine, {
        ...spec,
        box: name,
        session: running.id,
        choice: await choosing,
        subfolder: folder ? undefined : project.folder,
        isRepair: running.kind === "repair" || running.kind === "free-space",
        limits: walls.sessions,
        signal,
        onEvent,
        gate,
        readGate: logins,
        cleanUp: clearBox,
        async hasDelivered() {
          counted = await count();
          return counted.commits.length > 0 || hasDeliveredSince(startedAtMs);
        },
      });
    };
    const report = await attempt().catch((error) => failedToRun(warden, error));
    counted ??= await count();
    // `walledbox done` must be known before the next step is chosen.
    await hooks.exchangeMail();
    // It is the next warden that goes on from here.
    if (isWardenEnding) return new Promise(() => {});
    const { present, problems = [] } = report.settings ?? {};
    if (present) clearSettingAlerts(warden.alerts, [...present, ...problems.map(({ setting }) => setting)]);
    const end = recordEnd(warden, running, { ...report, ...counted });
    store.update((state) => ({ ...spec.settle(state, report), running: undefined }));
    const mirrored = hooks.afterSession(running);
    // What the owner does once `run --once` has returned is no part of the session.
    if (running.kind === "once" && !signal.aborted) await mirrored;
    spec.onEntry?.(end);
  }

  return {
    /** The caller must have seen that none is running. */
    async run(spec: SessionSpec): Promise<void> {
      const other = store.get().running;
      if (other?.kind === "task") {
        throw new Failure("Queued tasks are running in this box.", {
          next: "Add this one with `walledbox task add`, or end their sessions with `walledbox pause`.",
        });
      }
      if (other) {
        throw new Failure(`The session ${other.id} is still running in this box.`, {
          next: "Watch it with `walledbox logs -f`, or end it with `walledbox pause`.",
        });
      }
      const running = begin(spec.kind, shortened(maskSecrets(spec.title), KEPT_TASK_TEXT), spec.told, spec.toldUpTo);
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
      waitingToReserve++;
      while (store.get().running) {
        await current?.ended.catch(() => {});
        if (store.get().running) await sleep(100);
      }
      waitingToReserve--;
      if (store.get().isPaused || isWardenEnding) return;
      const running = begin(kind, task);
      const controller = new AbortController();
      const ended = clearBox()
        .then(() => takeCheckpoint(running, controller.signal))
        .then(() => work(controller.signal))
        .finally(async () => {
          // The next warden clears the box, and takes the checkpoint.
          if (isWardenEnding) return;
          await clearBox().catch(() => {});
          store.update((state) => ({ ...state, running: undefined }));
          void hooks.afterSession(running);
        });
      current = { controller, ended: ended.catch(() => {}) };
      await ended;
    },
    /** Whether an audit waits for the box. */
    isWanted: () => waitingToReserve > 0,

    /** Resolves once the running session, if there is one, has ended. */
    async interrupt(): Promise<void> {
      current?.controller.abort();
      await current?.ended;
    },

    /** Puts the running session on record before the warden ends, if the box still answers. */
    async closeBeforeEnd(): Promise<void> {
      const { running } = store.get();
      // An audit or a wave would take the end of its agents for their failure.
      if (!running || running.kind === "audit" || running.kind === "wave") return;
      isWardenEnding = true;
      current?.controller.abort();
      // A round closes its own sessions, in the journal and in their tasks.
      if (running.kind === "task") await current?.ended;
      else if (await endSessionProcesses(engine, (await installed()).name)) await recordAbandoned(warden, running);
    },

    /** An agent outlives the warden that started it, and would go on with nobody reading it. */
    closeAbandoned(settle: (state: LoopState) => LoopState): Promise<void> {
      const close = async ({ running } = store.get()) => {
        if (!running) return;
        // The next session clears the box again, and does not start unless it can.
        await clearBox().catch(() => {});
        await warden.supervisor.bringUp().catch(() => {});
        await recordAbandoned(warden, running);
        store.update((state) => ({ ...settle(state), running: undefined }));
        void hooks.afterSession(running);
      };
      const ended = close();
      current = { controller: new AbortController(), ended };
      return ended;
    },
  };
}
