import { choose, type } from "./prompts.ts";

/** A command's words, or a function that asks what is needed and gives them, if there is a command to run. */
export type Action = string[] | (() => Promise<string[] | undefined>);
export type Actions = Record<string, Action>;

export const resolveAction = async (action: Action | undefined) => (typeof action === "function" ? action() : action);

/** Gives undefined for the last choice, `leave`. */
export async function chooseAction(question: string, actions: Actions, leave: string): Promise<Action | undefined> {
  const labels = [...Object.keys(actions), leave];
  return actions[await choose(question, Object.fromEntries(labels.map((label) => [label, label])))];
}

export const pick = async (question: string, actions: Actions) =>
  resolveAction(await chooseAction(question, actions, "Back"));

export const withAnswer =
  (question: string, ...command: string[]): Action =>
  async () => [...command, "--", await type(question)];
