import { shortened } from "../messages/plain-text.ts";
import type { StatusPart } from "./status-part.ts";

export const loopPart: StatusPart = async ({ warden, events }) => {
  const session = warden?.loop.session;
  const last = events.findLast((entry) => entry.type === "session-ended");
  const rows: [string, string][] = [];
  if (session) rows.push(["Session", `${session.id}: ${shortened(session.task.replace(/\s+/g, " "), 60)}`]);
  if (last) rows.push(["Last session", `${last.session}: ${last.outcome}, commits: ${last.commits.length}`]);
  const lastSession = last
    ? { id: last.session, endedAt: last.time, outcome: last.outcome, commits: last.commits }
    : null;
  return { json: { session: session ?? null, lastSession }, rows };
};
