// The box writes with the owner's token, so GitHub shows its acts as the owner's. Its texts are marked. A label or a
// closing has no room for a mark, so it is refused, and by every gate: another box may be the one that is watching.
import { isObject } from "../../lib/is-object.ts";
import { malformed, type Refusal } from "../refusal.ts";
import { parseRequestPath } from "../request-path.ts";
import { type Fields, hasTaskMark, isMarked, type Policy, type Write } from "./write.ts";

const refusal = (reason: string): Refusal => ({ rule: "github-steering", reason });

/** Wider than `repository.task_label` can be, since GitHub does not say which spellings it takes for the same label. */
function isTaskLabel(name: string): boolean {
  const bare = name
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}:,_-]/gu, "");
  return /(^|,)walledbox($|[:,])/.test(bare);
}

export function judgeLabels(names: unknown[]): Refusal | undefined {
  if (!names.every((name) => typeof name === "string")) return malformed("a label must be given by its name");
  if (!names.some(isTaskLabel)) return undefined;
  return refusal('the labels "walledbox" and "walledbox:NAME" give a box work, so only people may use them');
}

/** Every label that a REST write names, in its path or its fields. */
export function restLabels(write: Write, target: string, fields: Fields): unknown[] {
  const listed = [fields.labels ?? []]
    .flat()
    .map((label) => (isObject(label) && !("id" in label) ? label.name : label));
  if (write.type !== "label") return listed;
  const inPath = parseRequestPath(target)?.segments.slice(3) ?? [];
  return [...listed, ...inPath, fields.name ?? "", fields.new_name ?? ""];
}

/** Whether the gate must first read the text of what a write changes. */
export function changesExisting({ type, action }: Write): boolean {
  if (type === "comment") return action === "edit" || action === "delete";
  return (type === "issue" || type === "pull-request") && action !== "open" && action !== "review";
}

/** `text` is the present body of what would change. */
export function judgeChange(write: Write, fields: Fields, text: string, policy: Policy): Refusal | undefined {
  if (hasTaskMark(text)) {
    return refusal("walledbox wrote this for a task, so only people may edit, close or merge it; you may comment");
  }
  const changesWords = write.type === "comment" || "title" in fields || "body" in fields;
  if (!policy.isSteered || !changesWords || isMarked(text)) return undefined;
  return refusal("this box takes work from GitHub, so it may not edit or delete what people wrote; add a comment");
}
