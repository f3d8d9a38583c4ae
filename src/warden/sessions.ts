import { randomBytes } from "node:crypto";
import type { Engine } from "../engine/client.ts";
import type { Journal } from "../journal/journal.ts";
import { Failure, messageOf } from "../messages/failure.ts";
import type { JournalEntry, Outcome, SessionEnd } from "../messages/journal-entry.ts";
import { shortened } from "../messages/plain-text.ts";
import { endSessionProcesses } from "../session/box-commands.ts";
import { runSession } from "../session/session.ts";
import type { Installed } from "../walls/installed.ts";
import { gateStatus } from "./gate-client.ts";

const KEPT_TASK_TEXT = 2000;

/** Sorts by time, and can name a file. */
function newSessionId(): string {
  return `${new Date().toISOString().replace(/[-:]/g, "").replace("T", "-").slice(0, 15)}-${randomBytes(2).toString("hex")}`;
}

function endedEarly(session: string, outcome: Outcome, summary: string): SessionEnd {
  return { type: "session-ended", session, outcome, summary, commits: [] };
}

/** Runs one session at a time, and keeps its record. */
export function createSessions(engine: Engine, installed: () => Promise<Installed>, journal: Journal) {
  let running: { id: string; task: string; controller: AbortController } | undefined;

  /** An agent outlives the warden that started it, and would go on with nobody reading it. */
  async function closeAbandoned(): Promise<void> {
    const last = journal
      .events()
      .findLast((entry) => entry.type === "session-started" || entry.type === "session-ended");
    if (last?.type !== "session-started") return;
    await endSessionProcesses(engine, (await installed()).name);
    journal.record(endedEarly(last.session, "interrupted", "The warden was stopped during this session."));
  }
  const ready = closeAbandoned();

  async function runOnce(prompt: string, onEntry: (entry: JournalEntry) => void): Promise<void> {
    await ready;
    if (running) {
      throw new Failure(`The session ${running.id} is still running in this box.`, {
        next: "Watch it with `walledbox logs -f`.",
      });
    }
    const session = { id: newSessionId(), task: shortened(prompt, KEPT_TASK_TEXT), controller: new AbortController() };
    running = session;
    try {
      const transcribe = journal.openTranscript(session.id);
      onEntry(journal.record({ type: "session-started", session: session.id, task: session.task }));
      const end = await runSession(engine, {
        id: session.id,
        prompt,
        installed: await installed(),
        logins: async () => (await gateStatus())?.logins,
        onLine: (line) => onEntry(transcribe(line)),
        signal: session.controller.signal,
      }).catch((error) => endedEarly(session.id, "failed", messageOf(error)));
      onEntry(journal.record(end));
    } finally {
      running = undefined;
    }
  }

  return {
    runOnce,
    interrupt: () => running?.controller.abort(),
    current: () => running && { id: running.id, task: running.task },
  };
}
