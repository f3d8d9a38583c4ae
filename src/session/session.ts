import { agentEnvironment, HEADLESS_ENVIRONMENT, headlessCommand } from "../agent/setup.ts";
import type { Engine } from "../engine/client.ts";
import { startExec } from "../engine/exec.ts";
import { BOX_ENVIRONMENT } from "../launch/box-environment.ts";
import type { SessionEnd, TranscriptLine } from "../messages/journal-entry.ts";
import type { LoginStatus } from "../messages/login-status.ts";
import type { Installed } from "../walls/installed.ts";
import { partName } from "../walls/names.ts";
import { PATHS } from "../walls/paths.ts";
import { commitsSince, endSessionProcesses, refTips, SESSION_VARIABLE } from "./box-commands.ts";
import { outcomeOf } from "./outcome.ts";
import { runAgent } from "./run-agent.ts";

type Session = {
  id: string;
  prompt: string;
  installed: Installed;
  /** What the gate says now, if it answers. */
  logins(): Promise<LoginStatus | undefined>;
  onLine(line: TranscriptLine): void;
  signal: AbortSignal;
};

/** Unknown if the gate did not answer, or if its day turned meanwhile. */
function spentBetween(before: LoginStatus | undefined, after: LoginStatus | undefined): number | undefined {
  return before?.spend && before.spend.day === after?.spend?.day ? after.spend.usd - before.spend.usd : undefined;
}

/** Runs Claude Code once in the box, and names how it went. */
export async function runSession(engine: Engine, session: Session): Promise<SessionEnd> {
  const { name, model } = session.installed;
  const [before, tips] = await Promise.all([
    session.logins(),
    refTips(engine, name),
    endSessionProcesses(engine, name),
  ]);
  const exec = await startExec(engine, partName(name, "box"), {
    command: headlessCommand(model),
    cwd: PATHS.workspace,
    env: {
      ...BOX_ENVIRONMENT,
      ...agentEnvironment(before?.model?.kind),
      ...HEADLESS_ENVIRONMENT,
      [SESSION_VARIABLE]: session.id,
    },
  });
  const { errorText, ...facts } = await runAgent(exec.connection, session.prompt, session);
  if (facts.endedFor || !facts.result) await endSessionProcesses(engine, name);

  const [gate, commits] = await Promise.all([session.logins(), commitsSince(engine, name, tips)]);
  const unexplained = facts.endedFor ? "" : "Claude Code ended without a result.";
  return {
    type: "session-ended",
    session: session.id,
    outcome: outcomeOf({ ...facts, gate }),
    summary: facts.result?.text ?? (errorText || unexplained),
    commits,
    costUsd: spentBetween(before, gate),
  };
}
