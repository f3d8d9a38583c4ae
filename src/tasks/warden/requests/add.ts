import { randomBytes } from "node:crypto";
import { chooseProvider } from "../../../agents/choose.ts";
import { type AgentEntry, parseEntry } from "../../../agents/entry.ts";
import { adviseAccess } from "../../../agents/usable.ts";
import { errorMessage, usageFailure } from "../../../lib/failure.ts";
import { quotedLine } from "../../../lib/plain-text.ts";
import { focusOnProvider } from "../../../login/status.ts";
import type { Warden } from "../../../warden/context.ts";
import { gateStatus } from "../../../warden/gate-client.ts";
import { MAX_ATTEMPTS } from "../../comparison.ts";
import { chooseCritic, formatEntry } from "../../critic.ts";
import { draftFromIssue } from "../../github/warden/issue.ts";
import { refusePastDeadline, withChanges } from "../../limit-changes.ts";
import { type Draft, newTask } from "../../new-task.ts";
import { predecessorsIn } from "../../order.ts";
import type { Added, AddRequest } from "../../protocol.ts";
import { firstTime } from "../../repeat.ts";
import { refuseBadDraft, refuseBadPredecessor, refuseTakenBranch } from "../../rules.ts";
import { isFinished } from "../../task.ts";
import { toRow } from "../../task-list.ts";
import type { Queue } from "../queue.ts";
import { findUnusable } from "../runner/unusable.ts";
import { findCheck } from "../work/check.ts";
import { askBoxBriefly, checkRefs } from "./check-refs.ts";

/** What the tasks of one request have in common. */
function sharedDraft({ from, agents, ...settings }: AddRequest, now: Date): Draft {
  const isBatch = "texts" in from && from.texts.length > 1;
  if (isBatch && (settings.title ?? settings.branch) !== undefined)
    throw usageFailure("Several tasks cannot share one --title or one --branch.");
  refusePastDeadline(settings.limits ?? {}, now);
  const source: Draft["source"] = "issue" in from ? { type: "issue", number: from.issue } : { type: "owner" };
  const draft = { ...settings, source, text: "A task" };
  refuseBadDraft(draft);
  return settings.repeat ? { ...draft, nextAt: firstTime(settings.repeat, now) } : draft;
}

/** The agents that each make an attempt. It is empty without --agents. */
function readAgents({ agents = [], agent, model, branch, repeat }: AddRequest): AgentEntry[] {
  if (agents.length > 0 && (agent ?? model) !== undefined)
    throw usageFailure("--agents cannot be combined with --agent or --model.", "Write each entry as AGENT:MODEL.");
  if (agents.length > MAX_ATTEMPTS) throw usageFailure(`--agents takes at most ${MAX_ATTEMPTS} entries.`);
  if (agents.length > 1 && branch !== undefined)
    throw usageFailure("--agents cannot be combined with --branch, since each attempt gets a branch of its own.");
  if (agents.length > 1 && repeat) throw usageFailure("A recurring task cannot have several --agents.");
  return agents.map(parseEntry);
}

function attemptsAt(draft: Draft, agents: AgentEntry[]): Draft[] {
  const comparison = agents.length > 1 ? randomBytes(6).toString("hex") : undefined;
  return agents.length === 0 ? [draft] : agents.map((entry) => ({ ...draft, ...entry, comparison }));
}

function refuseConflicts(queue: Queue, draft: Draft): void {
  const { source, after } = draft;
  const rows = queue.rows();
  refuseTakenBranch(draft, rows);
  if (after) refuseBadPredecessor(undefined, toRow(queue.get(after)), rows);
  if (source.type !== "issue") return;
  const twin = rows.find(
    (row) => "number" in row.source && row.source.number === source.number && !isFinished(row.state),
  );
  if (twin)
    throw usageFailure(
      `Issue #${source.number} is already the task ${twin.id}.`,
      `See \`walledbox task show ${twin.id}\`.`,
    );
}

async function makeDrafts(warden: Warden, { from }: AddRequest, shared: Draft): Promise<Draft[]> {
  if ("texts" in from) return from.texts.map((text) => ({ ...shared, text: text.trim() }));
  return [withChanges(await draftFromIssue(warden, from.issue), { ...shared, text: undefined })];
}

/** What a task would start from now. The tasks before it may have no branch yet. */
function presentBase(queue: Queue, { base, after }: Draft): string | undefined {
  if (!after) return base;
  const chain = [after, ...predecessorsIn(queue.rows())(after)];
  const madeIds = new Set(queue.rows().flatMap(({ id, baseCommit }) => (baseCommit ? id : [])));
  const nearest = queue.find(chain.find((id) => madeIds.has(id)) ?? chain.at(-1) ?? after);
  return nearest?.baseCommit ? nearest.branch : nearest?.base;
}

async function planCheck(warden: Warden, draft: Draft): Promise<Pick<Added, "plannedCheck" | "warnings">> {
  try {
    const check = await askBoxBriefly(warden, (scope) => findCheck(scope, newTask(draft, "", 0, new Date())));
    return { plannedCheck: check ?? null, warnings: [] };
  } catch (error) {
    const why = quotedLine(errorMessage(error), 200);
    return { warnings: [`The check could not be guessed now, and will be when the task is done. The cause: ${why}`] };
  }
}

async function loginWarnings(warden: Warden, draft: Draft): Promise<string[]> {
  const { limits } = draft;
  const installed = await warden.installed();
  const provider = chooseProvider(installed, draft);
  const status = (await gateStatus())?.logins;
  const logins = status && focusOnProvider(status, provider);
  if (logins?.isNative && limits?.budgetUsd !== undefined)
    return ["A budget has no effect in a trusted box, which is not metered. Use --max-sessions or --until."];
  if (!logins || logins.isNative || (logins.model && !logins.model.rejected)) return [];
  return [
    `No task${draft.agent || draft.provider ? ` at "${provider}"` : ""} can start until the box has a working login. ${adviseAccess(status, provider, installed.name)}`,
  ];
}

/** The CLI has looked at a critic that was named, but not at box.toml's. */
async function planCritic(warden: Warden, draft: Draft): Promise<Pick<Added, "plannedCritic" | "warnings">> {
  const installed = await warden.installed();
  const critic = chooseCritic(draft, installed.tasks);
  const unusable = critic && findUnusable(installed, (await gateStatus())?.logins, critic);
  return {
    plannedCritic: critic && formatEntry(critic),
    warnings: unusable ? [`Its critic cannot work. ${unusable}`] : [],
  };
}

export async function addTasks(warden: Warden, queue: Queue, request: AddRequest): Promise<Added> {
  const shared = sharedDraft(request, new Date());
  const agents = readAgents(request);
  queue.refuseOverLimit(("texts" in request.from ? request.from.texts.length : 1) * (agents.length || 1));
  refuseConflicts(queue, shared);
  const drafts = (await makeDrafts(warden, request, shared)).flatMap((draft) => attemptsAt(draft, agents));
  for (const draft of drafts) refuseBadDraft(draft);
  const [ofRefs, { plannedCheck, warnings }, ofLogin, critic] = await Promise.all([
    checkRefs(warden, shared),
    planCheck(warden, { ...shared, base: presentBase(queue, shared) }),
    loginWarnings(warden, { ...shared, ...agents[0] }),
    planCritic(warden, shared),
  ]);
  // Another request may have come in meanwhile.
  refuseConflicts(queue, shared);
  const tasks = queue.add(drafts);
  await queue.filed();
  return {
    tasks: tasks.map(toRow),
    task: tasks.length === 1 ? tasks[0] : undefined,
    plannedCheck,
    plannedCritic: critic.plannedCritic,
    warnings: [...ofRefs, ...warnings, ...ofLogin, ...critic.warnings],
    isSaved: queue.isSaved(),
  };
}
