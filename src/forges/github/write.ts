import { isObject } from "../../lib/is-object.ts";
import { shortened } from "../../lib/plain-text.ts";
import type { Delivery } from "../../policy/repository.ts";
import type { Change } from "../delivery-event.ts";
import { malformed, type Refusal } from "../refusal.ts";
import { MERGE_REFUSAL, notListed } from "./refusal.ts";

/** What the rules know of a box. */
export type Policy = { box: string; repository: string; delivery: Delivery; isSteered?: boolean };

/** A kind of write that REST and GraphQL both offer. */
export type Write = Pick<Change, "type" | "action">;
export type Fields = Record<string, unknown>;

export const BOX_MARK = "> Written by an agent in the walledbox box ";

export const markOf = (box: string) => `${BOX_MARK}\`${box.replaceAll("`", "'")}\``;

/** How the warden's own texts begin. The box cannot forge it, since its own mark goes before whatever it writes. */
export const taskMark = (box: string, task: string) => `${markOf(box)}, for the task ${task}.`;

/** Whether any box, or its warden, wrote or edited a text. */
export const isMarked = (text: string) => text.trimStart().startsWith(BOX_MARK);
export const hasTaskMark = (text: string) => isMarked(text) && /^[^`]*`[^`]*`, for the task /.test(text);

/** The mark goes first, where no unclosed comment or code fence in the text can hide it. */
function marked(text: string, box: string): string {
  const mark = `${markOf(box)}.\n\n`;
  return text.replaceAll("\r\n", "\n").startsWith(mark) ? text : `${mark}${text}`;
}

/** A bot by its login, or by an id in either of GitHub's two forms. */
const BOT = /^(BOT_|MDM6Qm90)|^copilot(-swe-agent)?$|\[bot\]$/i;

function assignsAgent(fields: Fields): boolean {
  if (fields.agentAssignment || fields.agent_assignment) return true;
  const assigned = [fields.assignee, fields.assignees, fields.assigneeIds, fields.actorIds, fields.actorLogins].flat();
  const names = assigned.map((who) => (isObject(who) ? who.login : who));
  return names.some((name) => typeof name === "string" && BOT.test(name.trim()));
}

const hasBody = (item: unknown): item is Fields & { body: string } => isObject(item) && typeof item.body === "string";

/** Judges the fields of a listed write, and gives them as they are to be sent: with every text marked as the box's. */
export function judgeWrite(write: Write, fields: Fields, policy: Policy): Refusal | { fields: Fields } {
  // An approval in the owner's name can be all that an automatic merge is waiting for.
  const event = fields.event ?? "COMMENT";
  const mayApprove = write.action === "review" && event !== "COMMENT" && event !== "REQUEST_CHANGES";
  if ((write.action === "merge" || mayApprove) && policy.delivery !== "direct") return MERGE_REFUSAL;
  // GitHub's own agent would push branches, where the gate cannot see.
  if (assignsAgent(fields)) return notListed("handing work to another agent");
  if (write.type === "label" || write.type === "branch" || write.action === "merge") return { fields };

  const body = fields.body ?? "";
  if (typeof body !== "string") return malformed("the body must be text");
  const sent = { ...fields };
  if (write.action === "open" || write.action === "review" || "body" in fields) sent.body = marked(body, policy.box);
  // A review can bring comments on lines with it.
  for (const list of ["comments", "threads"]) {
    if (fields[list] === undefined || fields[list] === null) continue;
    // GraphQL takes one value for a list of one.
    const items = [fields[list]].flat();
    if (!items.every(hasBody)) return malformed("each comment of a review must have a body that is text");
    sent[list] = items.map((item) => ({ ...item, body: marked(item.body, policy.box) }));
  }
  return { fields: sent };
}

/** A few words for the journal on what a write was about. */
export function readTitle(fields: Fields): string | undefined {
  const title = fields.title ?? fields.name;
  return typeof title === "string" ? shortened(title, 200) : undefined;
}
