// What people with write access have said on a task's issue or pull request.
import { quotedLine, shortened } from "../../../lib/plain-text.ts";
import { isFinished, isFromOwner, type Task } from "../../task.ts";
import { revised } from "../../transitions.ts";
import { READ_REVIEW } from "../protocol.ts";
import type { ReviewComment, Thread, Written } from "../thread.ts";
import { isBefore } from "./context.ts";
import type { Github } from "./github.ts";

/** With its address, it fits what a session is given of one message. */
const MAX_TEXT_LENGTH = 19_000;
const MAX_REVIEW_PAGES = 10;

/** `from` is the last line of the task's message, by which it is known to have been given already. */
export type Feedback = { time: string; text: string; from: string };

const fromLine = ({ url }: Written) => `(From ${url})`;

function placed({ path, line, originalLine, body }: ReviewComment): string {
  const number = line ?? originalLine;
  // The box named the file.
  return `In ${quotedLine(path, 300)}${number === null ? "" : `, line ${number}`}:\n${body.trim()}`;
}

async function commentsOfReview(github: Github, id: string): Promise<string[]> {
  const comments: ReviewComment[] = [];
  let before: string | undefined;
  for (let page = 0; page === 0 || (before && page < MAX_REVIEW_PAGES); page++) {
    const { nodes, pageInfo } = await github.ask(READ_REVIEW, { id, before });
    comments.unshift(...nodes);
    before = (pageInfo.hasPreviousPage && pageInfo.startCursor) || undefined;
  }
  const texts = [];
  for (const comment of comments) if (await github.isFromWriter(comment)) texts.push(placed(comment));
  return texts;
}

/** A comment on a line always belongs to a review, and a review is one piece of feedback however many it has. */
export async function feedbackOn(github: Github, thread: Thread, since: string): Promise<Feedback[]> {
  const found: Feedback[] = [];
  for (const comment of thread.comments.nodes) {
    if (isBefore(comment.createdAt, since) || !(await github.isFromWriter(comment))) continue;
    found.push({ time: comment.createdAt, text: comment.body.trim(), from: fromLine(comment) });
  }
  for (const review of "reviews" in thread ? thread.reviews.nodes : []) {
    const { state, submittedAt: time } = review;
    if (!time || isBefore(time, since) || !["COMMENTED", "CHANGES_REQUESTED"].includes(state)) continue;
    if (!(await github.isFromWriter(review))) continue;
    const parts = [review.body.trim(), ...(await commentsOfReview(github, review.id))];
    found.push({ time, text: parts.filter(Boolean).join("\n\n"), from: fromLine(review) });
  }
  return found.filter(({ text }) => text !== "").sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
}

export function withFeedback(task: Task, feedback: Feedback[], now: Date): Task {
  if (isFinished(task.state)) return task;
  const given = task.messages.filter(isFromOwner);
  return feedback
    .filter(({ from }) => !given.some(({ text }) => text.endsWith(from)))
    .reduce((told, { text, from }) => revised(told, `${shortened(text, MAX_TEXT_LENGTH)}\n\n${from}`, now), task);
}
