import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { orElse } from "../../lib/or-else.ts";
import { loadRecord, replaceRecord } from "../../lib/state-file.ts";
import type { TaskRule } from "../../policy/rules.ts";
import { type OpenSession, sessionLimitsRecord } from "../session-limits.ts";

/** A parked session ends within seconds, and the box can make up names of sessions. */
const MAX_PARKED = 200;

export type SessionLimits = ReturnType<typeof openSessionLimits>;

/** Decides which sessions get no more model requests. They go by the box's word for whose request it is. */
export function openSessionLimits(folder: string) {
  const file = join(folder, "session-limits.json");
  // The network must not depend on this file. Without it, the limits last as long as the gate does.
  let { open = [], parked = [] } = orElse(() => loadRecord(sessionLimitsRecord, file), undefined) ?? {};
  const save = () => orElse(() => replaceRecord(sessionLimitsRecord, file, { open, parked }), undefined);

  return {
    isOpen: (session: string | null | undefined) => open.some(({ id }) => id === session),
    setOpen(sessions: OpenSession[]): void {
      if (isDeepStrictEqual(sessions, open)) return;
      open = sessions;
      save();
    },
    park(session: string): void {
      parked = [...parked, session].slice(-MAX_PARKED);
      save();
    },
    /** The rule that refuses the session's next request, if any does. */
    findRefusal(session: string | null, spentMicroUsd: (session: string) => number): TaskRule | undefined {
      if (session === null) return undefined;
      if (parked.includes(session)) return "task-waiting";
      const allowanceUsd = open.find(({ id }) => id === session)?.allowanceUsd;
      const isSpent = allowanceUsd !== undefined && spentMicroUsd(session) >= Math.round(allowanceUsd * 1e6);
      return isSpent ? "task-budget" : undefined;
    },
  };
}
