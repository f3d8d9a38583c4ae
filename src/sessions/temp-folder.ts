// An agent keeps files for each session in /tmp, and leaves them there. So each session has a folder that goes with it.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { orElse } from "../lib/or-else.ts";

const PREFIX = "walledbox-session-";

export const sessionTempFolder = (session: string) => `/tmp/${PREFIX}${session}`;

/** Removes one session's folder, or every session's. One that cannot be removed stays for the next time. */
export function removeTempFolders(session?: string, parent = "/tmp"): void {
  const isDue = (name: string) => (session ? name === `${PREFIX}${session}` : name.startsWith(PREFIX));
  for (const name of orElse(() => readdirSync(parent), []).filter(isDue))
    orElse(() => rmSync(join(parent, name), { recursive: true }), undefined);
}
