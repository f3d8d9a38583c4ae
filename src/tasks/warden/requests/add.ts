import { errorMessage, usageFailure } from "../../../lib/failure.ts";
import { quotedLine } from "../../../lib/plain-text.ts";
import type { Warden } from "../../../warden/context.ts";
import { gateStatus } from "../../../warden/gate-client.ts";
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
import { findCheck } from "../work/check.ts";
import { askBoxBriefly, checkRefs } from "./check-refs.ts";

/** What the tasks of one request have in common. */
function sharedDraft({ from, ...settings }: AddRequest, now: Date): Draft {
  const isBatch = "texts" in from && from.texts.length > 1;
  if (isBatch && (settings.title ?? settings.branch) !== undefined)
    throw usageFailure("Several tasks cannot share one --title or one --branch.");
  refusePastDeadline(settings.limits ?? {}, now);
  const source: Draft["source"] = "issue" in from ? { type: "issue", number: from.issue } : { type: "owner" };
  const draft = { ...settings, source, text: "A task" };
  refuseBadDraft(draft);
  return settings.repeat ? { ...draft, nextAt: firstTime(settings.repeat, now) } : draft;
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

async function loginWarnings({ limits }: Pick<Draft, "limits">): Promise<string[]> {
  const logins = (await gateStatus())?.logins;
  if (logins?.isNative && limits?.budgetUsd !== undefined)
    return ["A budget has no effect in a trusted box, which is not metered. Use --max-sessions or --until."];
  if (!logins || logins.isNative || (logins.model && !logins.model.rejected)) return [];
  return ["No task can start until the box has a working login. Run `walledbox login model`."];
}

export async function addTasks(warden: Warden, queue: Queue, request: AddRequest): Promise<Added> {
  const shared = sharedDraft(request, new Date());
  queue.refuseOverLimit("texts" in request.from ? request.from.texts.length : 1);
  refuseConflicts(queue, shared);
  const drafts = await makeDrafts(warden, request, shared);
  for (const draft of drafts) refuseBadDraft(draft);
  const [ofRefs, { plannedCheck, warnings }, ofLogin] = await Promise.all([
    checkRefs(warden, shared),
    planCheck(warden, { ...shared, base: presentBase(queue, shared) }),
    loginWarnings(shared),
  ]);
  // Another request may have come in meanwhile.
  refuseConflicts(queue, shared);
  const tasks = queue.add(drafts);
  await queue.filed();
  return {
    tasks: tasks.map(toRow),
    task: tasks.length === 1 ? tasks[0] : undefined,
    plannedCheck,
    warnings: [...ofRefs, ...warnings, ...ofLogin],
    isSaved: queue.isSaved(),
  };
}
