import { isMarked } from "../../../forges/github/write.ts";
import { describeLimits } from "../../describe.ts";
import { isFinished } from "../../task.ts";
import type { IssueThread } from "../thread.ts";
import { commentOnce } from "./comment.ts";
import { isBefore, refuseUnlessSaved, type SyncContext } from "./context.ts";
import { readIssueDraft } from "./issue.ts";

/** An edit this shortly before the label may have come after the labeller read the issue. */
const READING_MS = 5 * 60_000;

async function reasonToLeave({ github }: SyncContext, issue: IssueThread, labelledAt: string, since: string) {
  const { number, body, editor, lastEditedAt, renamed } = issue;
  if (isMarked(body)) {
    return `an agent wrote or edited it. If you want it done, run \`walledbox task add --issue ${number}\`.`;
  }
  if (isBefore(labelledAt, since)) {
    return "the label was added before steering was turned on. Remove the label and add it again.";
  }
  // The box may reopen an issue.
  if (issue.closed.nodes.some(({ createdAt }) => !isBefore(createdAt, labelledAt))) {
    return "it was closed after the label was added. Remove the label and add it again.";
  }
  const renamings = renamed.nodes.filter(({ actor }) => actor?.__typename === "User");
  for (const { actor, createdAt } of [...renamings, { actor: editor, createdAt: lastEditedAt }]) {
    if (!createdAt || Date.parse(createdAt) < Date.parse(labelledAt) - READING_MS) continue;
    if (await github.isWriter(actor)) continue;
    return "someone without write access edited it after it was labelled, or in the five minutes before. Read it again, then remove the label and add it again.";
  }
  return undefined;
}

/** Makes one task of an issue each time that someone with write access labels it, unless it has one under way. */
export async function takeIfLabelled(context: SyncContext, issue: IssueThread, viewer: string): Promise<void> {
  const { github, queue, record } = context;
  const { number, state, labels, labelled } = issue;
  const { label, since } = record.get().steering ?? {};
  const isOurs = ({ name }: { name: string }) => name.toLowerCase() === label;
  const event = labelled.nodes.findLast((each) => isOurs(each.label));
  if (!since || !event || state !== "OPEN" || !labels.nodes.some(isOurs)) return;
  if (record.get().labelled[number] === event.id) return;
  const say = (task: string, body: string) => commentOnce(github, { number, task, key: `label ${event.id}`, body });
  const hasTask = () =>
    queue
      .rows()
      .filter(({ source }) => "number" in source && source.number === number)
      .some((row) => !isFinished(row.state) || isBefore(event.createdAt, row.since));

  const limits = { budgetUsd: context.labelBudgetUsd };
  let added: string | undefined;
  if (!hasTask() && (await github.isWriter(event.actor))) {
    const reason = await reasonToLeave(context, issue, event.createdAt, since);
    if (reason) await say("queue", `This issue was not queued, because ${reason}`);
    const draft = reason ? undefined : await readIssueDraft(github, issue, viewer);
    // The owner may have added it meanwhile.
    if (draft && !hasTask()) added = queue.add([{ ...draft, limits }])[0]?.id;
  }
  refuseUnlessSaved(context);
  record.change({ labelled: { ...record.get().labelled, [number]: event.id } });
  if (added)
    await say(
      added,
      `Queued as ${added}, with a budget of ${describeLimits(limits)}. Later edits of this issue do not change the task.`,
    );
}
