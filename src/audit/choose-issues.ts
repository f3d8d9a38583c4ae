import { BOX_MARK } from "../forges/github/write.ts";
import { isFinished } from "../tasks/task.ts";
import type { TaskRow } from "../tasks/task-list.ts";
import type { Issue } from "./github.ts";
import type { FiledIssue, WaveSpec } from "./protocol.ts";

export type Chosen = Pick<Issue, "number" | "title" | "body">;
export type Choice = { taken: Chosen[]; left: { number: number; reason: string }[] };

const TRUSTED = ["OWNER", "MEMBER", "COLLABORATOR"];
const MAX_ISSUES = 100;

function wantedNumbers(spec: WaveSpec, open: Issue[], filed: FiledIssue[]): Set<number> {
  return new Set([
    ...spec.numbers,
    ...open
      .filter(({ labels }) => labels.some((label) => label.toLowerCase() === spec.label?.toLowerCase()))
      .map(({ number }) => number),
    ...filed.filter(({ audits }) => audits.includes(spec.audit ?? "")).map(({ number }) => number),
  ]);
}

const isKnownAuthor = ({ association }: Issue) => TRUSTED.includes(association ?? "");

/** The authors whose rights must be looked up: GitHub shows a private member of an organisation as a stranger. */
export function authorsInDoubt(spec: WaveSpec, open: Issue[], filed: FiledIssue[]): string[] {
  if (spec.anyAuthor) return [];
  const wanted = wantedNumbers(spec, open, filed);
  for (const { number } of filed) wanted.delete(number);
  const doubtful = open.filter((issue) => wanted.has(issue.number) && !isKnownAuthor(issue));
  return [...new Set(doubtful.flatMap(({ author }) => author ?? []))];
}

/**
 * The issues that a wave may work on. `filed` is the warden's own record, whose text is used in place of GitHub's:
 * the box can forge an audit's mark, and can edit an issue. `writers` are accounts that may push to the repository.
 */
export function chooseIssues(
  spec: WaveSpec,
  open: Issue[],
  filed: FiledIssue[],
  branches: string[],
  writers: string[],
  tasks: Pick<TaskRow, "id" | "source" | "state">[] = [],
): Choice {
  const choice: Choice = { taken: [], left: [] };
  for (const number of wantedNumbers(spec, open, filed)) {
    const issue = open.find((each) => each.number === number);
    const audited = filed.find((each) => each.number === number);
    const leave = (reason: string) => choice.left.push({ number, reason });
    const isVouchedFor = audited !== undefined || spec.anyAuthor;
    const task = tasks.find(
      ({ source, state }) => source.type === "issue" && source.number === number && !isFinished(state),
    );
    if (!issue) leave("there is no such open issue");
    else if (task) leave(`it is already the task ${task.id}`);
    else if (branches.some((branch) => branch.startsWith(`wave/issue-${number}-`)))
      leave("an earlier wave's pull request for it is still open");
    else if (!isVouchedFor && issue.body.startsWith(BOX_MARK)) leave("a box wrote or edited it; --any-author takes it");
    else if (!isVouchedFor && !isKnownAuthor(issue) && !writers.includes(issue.author ?? ""))
      leave(
        "GitHub does not show its author as a member, a collaborator or someone who may push; --any-author takes it",
      );
    else if (choice.taken.length >= MAX_ISSUES) leave(`a wave takes at most ${MAX_ISSUES} issues`);
    else choice.taken.push({ number, title: (audited ?? issue).title, body: (audited ?? issue).body });
  }
  return choice;
}
