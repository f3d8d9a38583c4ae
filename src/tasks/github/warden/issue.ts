import { usageFailure } from "../../../lib/failure.ts";
import type { Warden } from "../../../warden/context.ts";
import type { Draft } from "../../new-task.ts";
import { issueDraft } from "../issue-text.ts";
import type { IssueThread } from "../thread.ts";
import { connectGithub, type Github } from "./github.ts";

export async function readIssueDraft(github: Github, issue: IssueThread, viewer: string): Promise<Draft> {
  const comments = [];
  for (const comment of issue.comments.nodes) if (await github.isFromWriter(comment)) comments.push(comment);
  return issueDraft(issue, { viewer, isFromWriter: await github.isFromWriter(issue), comments });
}

/** The owner has named the issue, so it is taken whoever wrote it. The draft says if that was a stranger or a box. */
export async function draftFromIssue(_warden: Warden, number: number, github = connectGithub()): Promise<Draft> {
  const found = await github.readThread(number);
  const next = "Give the number of an open issue.";
  if (!found) throw usageFailure(`The box's repository has no issue #${number}.`, next);
  const { thread, viewer } = found;
  if (thread.__typename !== "Issue") throw usageFailure(`#${number} is a pull request.`, next);
  if (thread.state !== "OPEN") throw usageFailure(`Issue #${number} is closed.`, "Reopen it on GitHub first.");
  return readIssueDraft(github, thread, viewer);
}
