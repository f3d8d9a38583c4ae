// What the owner's commands do to the loop's state.
import { Failure, usageFailure } from "../../../lib/failure.ts";
import { quotedLine, shortened } from "../../../lib/plain-text.ts";
import { type LoopState, NO_COUNTS } from "../../loop-state.ts";

const MAX_WAITING_MESSAGES = 50;
const RECORDED_TASK_LENGTH = 2000;

/** Something new is reason enough to try again, though not to ask a model that has said when to come back. */
function withFreshStart(state: LoopState): LoopState {
  const wait = ["limit", "login"].includes(state.wait?.reason ?? "") ? state.wait : undefined;
  return { ...state, hasGivenUp: false, counts: NO_COUNTS, unmended: undefined, wait };
}

export function withTask(state: LoopState, task: NonNullable<LoopState["task"]>): LoopState {
  return { ...withFreshStart(state), task, isPaused: false };
}

/** A wave that begins is tried even in a box where all else has failed. */
export function withQueueWork(state: LoopState, queue: LoopState["queue"]): LoopState {
  const isNewWave = queue === "wave" && state.queue !== "wave";
  return { ...(isNewWave && state.hasGivenUp ? withFreshStart(state) : state), queue };
}

/** The journal's note of a new task. It is the only record of a task that is replaced before its first session. */
export function describeNewTask({ task: old }: LoopState, text: string): { note: string; replaced?: string } {
  const note = `The owner gave a new task: ${quotedLine(text, RECORDED_TASK_LENGTH)}`;
  if (!old || old.done) return { note };
  const replaced = shortened(old.text, RECORDED_TASK_LENGTH);
  return { note: `${note}. It replaces the unfinished task ${quotedLine(replaced, 200)}`, replaced };
}

export function withMessage(state: LoopState, told: { text: string; answers?: number }, nowMs: number): LoopState {
  const question = state.questions.find(({ id }) => id === told.answers);
  if (told.answers !== undefined && !question)
    throw usageFailure(`No question ${told.answers} is open.`, "See the questions with `walledbox inbox`.");
  if (state.messages.length >= MAX_WAITING_MESSAGES) {
    throw new Failure(`${MAX_WAITING_MESSAGES} messages are waiting for the agent already.`, {
      next: "Find out why no session has read them with `walledbox status`.",
    });
  }
  const questions = state.questions.filter((each) => each !== question);
  return withOwnersWords({ ...state, questions }, { text: told.text, question: question?.text }, nowMs);
}

/** Keeps the words for the next session, or for the one that is running. */
export function withOwnersWords(state: LoopState, told: { text: string; question?: string }, nowMs: number): LoopState {
  const id = state.lastMessageId + 1;
  const answers = told.question && shortened(told.question.replace(/\s+/g, " "), 300);
  const isIdle = state.hasGivenUp || state.wait?.reason === "idle";
  return {
    ...(isIdle ? withFreshStart(state) : state),
    messages: [...state.messages, { id, timeMs: nowMs, text: told.text, answers }],
    lastMessageId: id,
  };
}

export function resumed(state: LoopState): LoopState {
  return { ...(state.hasGivenUp ? withFreshStart(state) : state), isPaused: false, wait: undefined };
}

export function withClearInbox(state: LoopState, upTo: number): LoopState {
  const { task } = state;
  return {
    ...state,
    questions: state.questions.filter(({ id }) => id > upTo),
    task: task?.done ? { ...task, done: { ...task.done, isSeen: true } } : task,
  };
}
