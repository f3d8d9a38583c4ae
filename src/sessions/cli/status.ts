import { readLoopState } from "../../journal/cli/read-journal.ts";
import { shortened } from "../../lib/plain-text.ts";
import type { StatusPart } from "../../status/cli/part.ts";
import { describeLoop, loopJson } from "./describe-loop.ts";

const brief = (text: string) => shortened(text.replace(/\s+/g, " "), 60);

export const loopPart: StatusPart = async ({ engine, box, warden, events }) => {
  const state = await readLoopState(engine, box.name);
  const session = warden?.loop.session;
  const last = events.findLast((entry) => entry.type === "session-ended");
  const rows: [string, string][] = [];
  if (state.task) rows.push(["Task", brief(state.task.text)]);
  const isHalted = !warden && loopJson(state).state === "working";
  if (state.task || state.isPaused)
    rows.push(["Loop", isHalted ? "goes on when the box is started" : describeLoop(state)]);
  if (session) rows.push(["Session", `${session.id}: ${brief(session.task)}`]);
  if (last) rows.push(["Last session", `${last.session}: ${last.outcome}, commits: ${last.commits.length}`]);
  const lastSession = last
    ? { id: last.session, endedAt: last.time, outcome: last.outcome, commits: last.commits }
    : null;
  return { json: { loop: loopJson(state), session: session ?? null, lastSession }, rows };
};
