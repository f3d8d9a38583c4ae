// What an undo is about to take away, as lines that are safe to print.
import type { SessionRecord } from "../../journal/sessions.ts";
import { counted, plainLine, quotedLine, shortTime } from "../../lib/plain-text.ts";
import type { RefChange } from "../changes.ts";
import { describeSubject, type Subject } from "../checkpoint-id.ts";
import type { UndoPlan } from "../protocol.ts";
import { commitLines, refName, statLines } from "./describe-changes.ts";

export const MAX_SHOWN = 15;

function refLine({ ref, from, to }: RefChange): string {
  if (!from) return `The ${refName(ref)} is deleted.`;
  return `The ${refName(ref)} ${to ? `goes back from ${to.slice(0, 7)} to` : "comes back at"} ${from.slice(0, 7)}.`;
}

const first = (lines: string[]) =>
  lines.length > MAX_SHOWN ? [...lines.slice(0, MAX_SHOWN), `  and ${lines.length - MAX_SHOWN} more`] : lines;
export const under = (heading: string, lines: string[]) => (lines.length > 0 ? [heading, ...lines] : []);

/** `sessions` are those whose work goes. */
export function describePlan(subject: Subject, plan: UndoPlan, sessions: SessionRecord[]): string[] {
  const sessionLine = ({ id, task }: SessionRecord) => `  ${id} ${quotedLine(task, 60)}`;
  return [
    `This puts the repository back as it was before ${describeSubject(subject.id)}, at ${shortTime(plan.at)} UTC.`,
    ...(plan.damage
      ? [plainLine(`.git is made again from the mirror, because ${plan.damage}. These lists may be incomplete.`)]
      : []),
    ...under(`It takes away the work of ${counted(sessions.length, "session")}:`, first(sessions.map(sessionLine))),
    ...under(`It takes away ${counted(plan.commits.count, "commit")}:`, commitLines(plan.commits, MAX_SHOWN)),
    ...under(`It brings back ${counted(plan.returning.count, "commit")}:`, commitLines(plan.returning, MAX_SHOWN)),
    ...under(
      "It reverses these changes to the files:",
      statLines(plan, MAX_SHOWN).map((line) => ` ${line}`),
    ),
    ...first(plan.refs.map(refLine)),
    ...first(plan.others.map(plainLine)),
  ];
}
