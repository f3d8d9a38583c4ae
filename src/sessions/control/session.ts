import { aroundPauses } from "../../box/control/timeouts.ts";
import type { Engine } from "../../engine/client.ts";
import type { SessionEnd, SettingProblem, TranscriptLine } from "../../journal/entry.ts";
import { messageOf } from "../../lib/failure.ts";
import type { LoginStatus } from "../../login/status.ts";
import type { RunningSession } from "../loop-state.ts";
import { judgeSession, type Verdict } from "../outcome.ts";
import type { SessionWalls } from "../settings.ts";
import { commitsSince, refTips } from "./box-commands.ts";
import { type AgentRun, runAgent } from "./run-agent.ts";
import { type AgentStart, startAgent } from "./start-agent.ts";

type Before = NonNullable<RunningSession["before"]>;

export type Session = Omit<AgentStart, "gate"> & {
  prompt: string;
  walls: SessionWalls;
  signal: AbortSignal;
  /** What the gate says now, if it answers. */
  logins(): Promise<LoginStatus | undefined>;
  /** Whether anything has reached GitHub since then. */
  hasDeliveredSince(timeMs: number): boolean;
  /** Ends all that the session left running. */
  cleanUp(): Promise<void>;
  onBegin(before: Before): void;
  onLine(line: TranscriptLine): void;
  onSettingProblem(problem: SettingProblem): void;
};

export type SessionReport = Verdict &
  Pick<SessionEnd, "summary" | "commits" | "costUsd"> &
  Pick<AgentRun, "settings"> & { hasDelivered: boolean };

/** Unknown if the gate did not answer. Of a session that ran past midnight, only the new day's part is known. */
export function spentSince(before: Before["spend"], gate: LoginStatus | undefined): number | undefined {
  if (!before || !gate?.spend) return undefined;
  return Math.max(gate.spend.usd - (before.day === gate.spend.day ? before.usd : 0), 0);
}

function describeEnding({ result, endedFor, errorText }: AgentRun, verdict: Verdict, walls: SessionWalls): string {
  if (result && verdict.outcome === "failed" && !result.isError)
    return `Claude Code ended without asking the model anything. ${result.text}\n${errorText}`.trim();
  if (result && !endedFor) return result.text;
  if (endedFor === "silence") return `The agent said nothing for ${walls.max_silence_minutes} minutes.`;
  if (endedFor === "length") return `The session reached its limit of ${walls.max_hours} hours.`;
  return endedFor ? "" : `Claude Code ended without a result.\n${errorText}`.trim();
}

export function summaryOf(run: AgentRun, verdict: Verdict, walls: SessionWalls): string {
  const ending = describeEnding(run, verdict, walls);
  const { suspects = [] } = run.settings ?? {};
  const isUnexplained = ["failed", "stalled"].includes(verdict.outcome) && !verdict.hasReachedModel;
  if (!isUnexplained || suspects.length === 0) return ending;
  return `${ending}\nThese settings can keep Claude Code from reaching the model: ${suspects.join(", ")}.`;
}

/** Runs Claude Code once in the box, and names how it went. */
export async function runSession(engine: Engine, session: Session): Promise<SessionReport> {
  const { box, folder, walls } = session;
  const startedAtMs = Date.now();
  const [before, tips] = await Promise.all([session.logins(), refTips(engine, box, folder)]);
  session.onBegin({ folder, tips, spend: before?.spend });

  const limits = { maxSilenceMs: walls.max_silence_minutes * 60_000, maxLengthMs: walls.max_hours * 3_600_000 };
  const run = await aroundPauses(engine, box, () => startAgent(engine, { ...session, gate: before })).then(
    (connection) => runAgent(connection, session.prompt, { ...session, ...limits }),
    (error): AgentRun => ({ result: undefined, endedFor: undefined, errorText: messageOf(error) }),
  );
  // Cleaning up may restart the box, and may take long enough for the gate's news to be another's.
  const gate = await session.logins();
  await session.cleanUp();

  const commits = await commitsSince(engine, box, tips, folder);
  const hasDelivered = commits.length > 0 || session.hasDeliveredSince(startedAtMs);
  const costUsd = spentSince(before?.spend, gate);
  const verdict = judgeSession({ ...run, startedAtMs, endedAtMs: Date.now(), hasDelivered, costUsd, gate });
  return {
    ...verdict,
    summary: summaryOf(run, verdict, walls),
    commits,
    costUsd,
    hasDelivered,
    settings: run.settings,
  };
}
