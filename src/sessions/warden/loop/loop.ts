import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { chooseAgent, chooseProvider } from "../../../agents/choose.ts";
import type { AgentRequest } from "../../../agents/settings.ts";
import { adviseAccess, findObstacle } from "../../../agents/usable.ts";
import { PATHS } from "../../../box/paths.ts";
import type { WardenReply } from "../../../box/warden-protocol.ts";
import { EXCHANGE_MAIL, type ExchangeRequest, type Mail } from "../../../inbox/mail.ts";
import { DAMAGE_PREFIX } from "../../../journal/alerts.ts";
import type { SessionKind } from "../../../journal/entry.ts";
import { Failure } from "../../../lib/failure.ts";
import { callGate, FROM_WARDEN } from "../../../network/gate-client.ts";
import { watchForNews } from "../../../network/gate-news.ts";
import { logAttempts } from "../../../network/warden/blocked-attempts.ts";
import type { Warden } from "../../../warden/context.ts";
import { gateStatus } from "../../../warden/gate-client.ts";
import { nextTick } from "../../../warden/ticks.ts";
import { getPhase, type LoopState } from "../../loop-state.ts";
import { type GivenTask, LOOP, type LoopRequest, type LoopStatus } from "../../protocol.ts";
import { createSessions, type Sessions } from "../sessions.ts";
import { clearSettingAlerts } from "../setting-alerts.ts";
import { afterAbandoned } from "./after-session.ts";
import { loopAlerts } from "./alerts.ts";
import { createEffects, type LoopFeatures } from "./effects.ts";
import { createHold } from "./hold.ts";
import { buildExchangeRequest, withMail } from "./mail.ts";
import { describeNewTask, resumed, withClearInbox, withMessage, withTask } from "./owner.ts";
import type { StartQueue } from "./round.ts";
import { onceSpec } from "./session-specs.ts";
import { openStore, STATE_LOST } from "./store.ts";
import { takeTurn } from "./turn.ts";

const MAIL_EVERY_MS = { inSession: 2000, idle: 5000 };

export type Loop = {
  status(): LoopStatus;
  /** For a task's question, so that no two in the inbox have the same. */
  takeQuestionNumber(): number;
  /** Holds the loop while an audit or a wave has the box. It does nothing while the agent is paused. */
  reserveBox: Sessions["reserve"];
  /** Starts no session while `work` changes the repository. One that is running goes on. */
  holdSessions<T>(work: (isSessionRunning: boolean, kind?: SessionKind) => Promise<T>): Promise<T>;
  /** Ends the running session, if it is of this kind. */
  interrupt(kind: SessionKind): Promise<void>;
  closeBeforeEnd: Sessions["closeBeforeEnd"];
};

/** Runs session after session on the owner's tasks. An error in it ends the warden, which the engine starts again. */
export async function startLoop(warden: Warden, features: LoopFeatures, startQueue: StartQueue): Promise<Loop> {
  const { journal, alerts, installed } = warden;
  let wakeUp = new AbortController();
  const oneAtATime = pLimit(1);
  /** For the provider that the loop last needed. */
  let loginAdvice = await installed().then((box) => adviseAccess(undefined, chooseProvider(box), box.name));

  function showAlerts(state: LoopState): void {
    for (const [cause, notice] of Object.entries(loopAlerts(state, Date.now(), loginAdvice))) {
      if (notice) alerts.raise({ cause, ...notice });
      else alerts.clear(cause);
    }
  }
  const listeners = [showAlerts];
  const store = openStore(PATHS.journal, alerts, (state) => {
    for (const listener of listeners) listener(state);
  });

  /** The last request, if the gate took it and had no mail. */
  let settled: ExchangeRequest | undefined;
  function exchange(): Promise<void> {
    return oneAtATime(async () => {
      const request = buildExchangeRequest(store.get());
      const stored = store.isSaved() ? request.stored : [];
      const mail = (await callGate(FROM_WARDEN, EXCHANGE_MAIL, { ...request, stored }).catch(() => undefined))?.mail;
      settled = mail?.length === 0 ? request : undefined;
      if (!mail) return;
      for (const { letter } of mail) if (letter.type === "damaged") alerts.reportDamage(letter);
      const taken: Mail[] = [];
      for (const one of mail) {
        // Mail that a reader fails on stays at the gate, which sends it again.
        await Promise.all(warden.mailReaders.map((read) => read(one))).then(
          () => taken.push(one),
          () => {},
        );
      }
      store.update((state) => withMail(state, taken));
    });
  }

  const sessions = createSessions(warden, store, {
    exchangeMail: exchange,
    beforeSession: features.recovery.beforeSession,
    afterSession(running) {
      const mirrored = features.recovery.afterSession(running);
      void logAttempts(warden);
      wakeUp.abort();
      return mirrored;
    },
  });
  // A session that a restore or a rebuild cuts short has not failed, and its commits are counted while they exist.
  features.recovery.beforeBoxStops(sessions.interrupt);
  const hold = createHold();
  const { walls } = await installed();
  const ready = sessions.closeAbandoned((state) => afterAbandoned(state, { nowMs: Date.now(), walls: walls.sessions }));
  const queue = startQueue({
    store,
    ready,
    onChange: (listener) => void listeners.push(listener),
    wake: () => wakeUp.abort(),
    interruptRun: () => interrupt("work"),
    hold: hold.during,
    exchangeMail: exchange,
    mirrorSoon: features.recovery.mirrorSoon,
  });
  const effects = createEffects(warden, features, {
    store,
    sessions,
    queue,
    hold,
    onLoginAdvice: (advice) => (loginAdvice = advice),
  });

  async function keepGoing(): Promise<never> {
    await queue.ready;
    await exchange();
    for (;;) {
      wakeUp = new AbortController();
      const waitMs = await takeTurn(store, effects);
      showAlerts(store.get());
      await sleep(waitMs, undefined, { signal: wakeUp.signal }).catch(() => {});
    }
  }

  async function keepExchanging(): Promise<never> {
    const hasNews = watchForNews();
    for (;;) {
      await nextTick(MAIL_EVERY_MS[store.get().running ? "inSession" : "idle"]);
      const state = store.get();
      if (hasNews() || state.running || !isDeepStrictEqual(buildExchangeRequest(state), settled)) await exchange();
    }
  }

  async function refuseUnusable(request: AgentRequest): Promise<void> {
    await warden.supervisor.bringUp();
    const [box, gate] = await Promise.all([installed(), gateStatus()]);
    const obstacle = gate && findObstacle(chooseAgent(box, request), gate.logins, box.name);
    if (obstacle) throw obstacle;
  }

  function applyCommand(change: (state: LoopState) => LoopState, text: string): void {
    store.update(change);
    journal.record({ type: "note", topic: "owner", text });
    wakeUp.abort();
  }

  async function interrupt(kind: SessionKind): Promise<void> {
    if (store.get().running?.kind === kind) await sessions.interrupt();
  }

  async function giveTask(text: string, request: AgentRequest = {}): Promise<GivenTask> {
    await refuseUnusable(request);
    const task = { id: randomUUID(), text, givenAtMs: Date.now() };
    // No await comes between this look and the change, so a task that has only just arrived is seen.
    const { replaced, note } = describeNewTask(store.get(), text);
    applyCommand((state) => withTask(state, task), note);
    alerts.clear(STATE_LOST);
    const listed = queue.takeRunTask(request);
    await interrupt("work");
    return { id: task.id, task: listed, replaced };
  }

  async function handle(request: LoopRequest, reply: (reply: WardenReply) => void) {
    switch (request.type) {
      case "run-once": {
        await Promise.all([ready, refuseUnusable(request)]);
        if (await features.storage.shortage()) {
          throw new Failure("The box is low on disk space, so the agent may only run sessions that free some.", {
            next: "See `walledbox storage`.",
          });
        }
        const spec = onceSpec(
          { installed: await installed().finally(hold.released), state: store.get(), journal },
          request,
        );
        return sessions.run({ ...spec, onEntry: (entry) => reply({ type: "entry", entry }) });
      }
      case "interrupt":
        return interrupt("once");
      case "run":
        return giveTask(request.task, request.request);
      case "tell":
        applyCommand((state) => withMessage(state, request, Date.now()), `The owner said: ${request.text}`);
        return exchange();
      case "pause":
        applyCommand((state) => ({ ...state, isPaused: true }), "The owner paused the agent");
        return request.afterSession ? undefined : sessions.interrupt();
      case "resume":
        queue.endWaits();
        return applyCommand(resumed, "The owner resumed the agent");
      case "clear-inbox":
        store.update((state) => withClearInbox(state, request.upTo));
        for (const cause of alerts.causes())
          if (
            cause.startsWith("pull-request:") ||
            cause.startsWith(DAMAGE_PREFIX) ||
            ["run-ended", "undo-unfinished"].includes(cause)
          )
            alerts.clear(cause);
        clearSettingAlerts(alerts);
        return exchange();
    }
  }

  void keepGoing();
  void keepExchanging();
  warden.serve(LOOP, async (request, reply) => {
    const result = await handle(request, reply);
    if (store.isSaved() || request.type === "run-once") return result;
    throw new Failure("This took effect, but could not be saved, so it will be lost if the warden restarts.", {
      next: "Free up space on the engine's disk.",
    });
  });
  return {
    reserveBox: (...spec) => ready.then(hold.released).then(() => sessions.reserve(...spec)),
    holdSessions: (work) =>
      ready.then(() => hold.during(() => work(store.get().running !== undefined, store.get().running?.kind))),
    interrupt,
    closeBeforeEnd: sessions.closeBeforeEnd,
    takeQuestionNumber() {
      store.update((state) => ({ ...state, lastQuestionId: state.lastQuestionId + 1 }));
      return store.get().lastQuestionId;
    },
    status() {
      const { running } = store.get();
      return { state: getPhase(store.get()), session: running && { id: running.id, task: running.task } };
    },
  };
}
