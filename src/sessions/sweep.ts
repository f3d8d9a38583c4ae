// Runs in the box, and ends all that sessions left running, or that the session or command named in its argument did.
// It exits with 0 only once it has seen none of it, and then removes their temporary folders.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { PATHS } from "../box/paths.ts";
import { orElse } from "../lib/or-else.ts";
import { sessionProcesses } from "./session-processes.ts";
import { removeTempFolders } from "./temp-folder.ts";

const GIVE_UP_AFTER_MS = 8000;

const read = (id: string, file: string) => orElse(() => readFileSync(`/proc/${id}/${file}`, "latin1"), "");
const processIds = () => readdirSync("/proc").filter((name) => /^\d+$/.test(name));

function readProcessFiles(id: string) {
  return { id: Number(id), status: read(id, "status"), limits: read(id, "limits"), environ: read(id, "environ") };
}

/** Says whether there was nothing to end. */
function sweep(): boolean {
  const listed = new Map(processIds().map((id) => [id, readProcessFiles(id)]));
  // One that forked and exited while the list was read has left a child that is not on it.
  for (const id of processIds()) if (!listed.has(id)) listed.set(id, readProcessFiles(id));
  const found = sessionProcesses([...listed.values()], process.argv[2]);
  // Stopped first, so that none can fork into the room that another leaves.
  for (const signal of ["SIGSTOP", "SIGKILL"]) {
    // One may have ended meanwhile.
    for (const id of found) orElse(() => process.kill(id, signal), false);
  }
  return found.length === 0;
}

function sweepUntilClean(): void {
  if (sweep()) removeTempFolders(process.argv[2]);
  else if (performance.now() > GIVE_UP_AFTER_MS) process.exit(1);
  else setTimeout(sweepUntilClean, 20);
}

if (!existsSync(PATHS.installed)) throw new Error("This program is for the inside of a box.");
sweepUntilClean();
