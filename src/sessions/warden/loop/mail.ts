// What passes between the loop's state and the gate's queue.
import { type ExchangeRequest, MAX_OPEN_QUESTIONS, type Mail } from "../../../inbox/mail.ts";
import type { LoopState, OwnerMessage } from "../../loop-state.ts";

export function describeMessage({ text, answers }: OwnerMessage): string {
  return `A message from the owner${answers ? `, in answer to your question "${answers}"` : ""}:\n${text}`;
}

export function buildExchangeRequest({ running, messages, questions, storedMail }: LoopState): ExchangeRequest {
  const isListening = running?.kind === "work" || running?.kind === "once";
  const untold = isListening ? messages.filter(({ id }) => id > running.toldUpTo) : [];
  return {
    stored: storedMail,
    messages: untold.map((message) => ({ id: message.id, text: describeMessage(message) })),
    session: running?.id,
    openQuestions: questions.length,
    knowsTasks: true,
  };
}

function withOneMail(state: LoopState, { letter, timeMs }: Mail): LoopState {
  const { task, running, questions } = state;
  switch (letter.type) {
    case "done": {
      const isCurrent = task && !task.done && (letter.task ?? task.id) === task.id;
      return isCurrent ? { ...state, task: { ...task, done: { summary: letter.text, isSeen: false } } } : state;
    }
    case "ask": {
      // Each session starts afresh, and may well ask what the one before did.
      if (questions.length >= MAX_OPEN_QUESTIONS || questions.some(({ text }) => text === letter.text)) return state;
      const id = state.lastQuestionId + 1;
      return { ...state, questions: [...questions, { id, timeMs, text: letter.text }], lastQuestionId: id };
    }
    case "propose":
    case "task":
    case "task-read":
    case "damaged":
      return state;
    case "read":
      if (!running || letter.message <= running.toldUpTo) return state;
      return { ...state, running: { ...running, told: [...running.told, letter.message], toldUpTo: letter.message } };
  }
}

/** The gate sends mail again until it hears that it is stored, so each piece is counted once. */
export function withMail(state: LoopState, mail: Mail[]): LoopState {
  const fresh = mail.filter(({ id }) => !state.storedMail.includes(id));
  return { ...fresh.reduce(withOneMail, state), storedMail: mail.map(({ id }) => id) };
}
