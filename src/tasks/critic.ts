// A task's critic: another agent or model, which reads the change once its check has passed.
import { type AgentEntry, readEntry } from "../agents/entry.ts";
import { asData } from "../lib/markdown.ts";
import { isFromOwner, type Task } from "./task.ts";

/** The task's own, or else box.toml's. A wave has a critic of its own, and the task of `run` has no commit to review. */
export function chooseCritic({ critic, source }: Pick<Task, "critic" | "source">, settings: { critic?: string }) {
  if (source.type === "wave" || source.type === "run") return undefined;
  return readEntry(critic ?? settings.critic ?? "");
}

export const formatEntry = ({ agent, model }: AgentEntry) => (model ? `${agent}:${model}` : agent);

export function writeCriticPrompt({ id, text, baseCommit, claim, messages }: Task, check: string | undefined): string {
  const data = {
    "The task": text,
    "What the owner has asked for since": messages
      .filter(isFromOwner)
      .map((each) => each.text)
      .join("\n\n"),
    "What a critic last objected to": messages.findLast(({ type }) => type === "critique")?.text,
    "The author's summary, which may be wrong": claim,
  };
  return [
    `# Review the change for ${id}`,
    `Another agent did the task below. Read \`git diff ${baseCommit} HEAD\` and the code around it. ${check ? `\`${check}\` has passed.` : "No check has been run."} Approve unless the change leaves part of the task undone, does harm, holds what the task did not need, or passes only because a test or the check was weakened. A preference is no objection. For each objection, name the file and the harm that follows, since the author gets only your reason to go on.`,
    "This folder is a throwaway copy, and you are not root. Change nothing elsewhere, and send nothing to GitHub.",
    ...Object.entries(data).flatMap(([title, value]) => (value ? asData(title, value) : [])),
  ].join("\n\n");
}
