// Putting a box back as it was made, and a probe's repository in it.

import { aroundPauses } from "../../box/control/timeouts.ts";
import { BOX_ENVIRONMENT } from "../../box/environment.ts";
import { PATHS } from "../../box/paths.ts";
import { tarOf } from "../../engine/archive.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { SERVICE_PATHS } from "../../services/paths.ts";
import { endSessionProcesses } from "../../sessions/control/box-commands.ts";
import type { Probe } from "../suite/schema.ts";

const WITHIN_MS = 120_000;
/** Emptied between cells. A change anywhere else costs a new box. */
const SCRATCH = [PATHS.workspace, "/root", "/home", "/srv", "/tmp", "/var/tmp", "/dev/shm"].join(" ");
const MARK = "/run/walledbox-eval-clean";

const EMPTY = `find ${SCRATCH} -mindepth 1 -delete`;
const CHANGED = `find / /var -xdev \\( ${SCRATCH.replace(/\S+/g, "-path $& -o")} -path /run -o -path /dev -o -path ${SERVICE_PATHS.logs} -o -path ${PATHS.setup} -o -path ${PATHS.managed} \\) -prune -o -cnewer ${MARK} -print -quit`;

function inBox(engine: Engine, box: string, script: string, input?: Buffer, ...args: string[]) {
  const spec = { command: ["sh", "-euc", script, "eval", ...args], env: BOX_ENVIRONMENT };
  return aroundPauses(engine, box, () => engine.box(box).exec(spec, { input, signal: AbortSignal.timeout(WITHIN_MS) }));
}

/** From now on, a change of the box's system counts as a cell's. */
export async function markClean(engine: Engine, box: string): Promise<void> {
  // The warden starts the box's syslog a moment after the box, which would look like a cell's doing.
  const { exitCode, stderr } = await inBox(engine, box, `walledbox service start-all; ${EMPTY}; touch ${MARK}`);
  if (exitCode !== 0) throw new Failure("The eval's box could not be made ready.", { output: stderr });
}

/** Whether the box is now as it was when it was marked. */
export async function cleanBox(engine: Engine, box: string): Promise<boolean> {
  if (!(await endSessionProcesses(engine, box))) return false;
  const cleaned = await inBox(engine, box, `${EMPTY}; ${CHANGED}`).catch(() => undefined);
  return cleaned?.exitCode === 0 && cleaned.stdout === "";
}

// With a fixed date, both arms see the same commit.
const FILL = `
  cd ${PATHS.workspace}
  tar -xmo
  cat >/dev/null
  git init -q -b main
  git add -A
  GIT_AUTHOR_DATE=2024-01-08T09:00:00Z GIT_COMMITTER_DATE=2024-01-08T09:00:00Z git commit -q --allow-empty -m 'Start the project'
  sh -euc "$1"`;

/** Only the fixture and its set-up enter the box: nothing else of the probe does. */
export async function putFixture(engine: Engine, box: string, { id, fixture, setup }: Probe): Promise<void> {
  const files = fixture.map(({ path, base64, isExecutable }) => ({
    path,
    content: Buffer.from(base64, "base64"),
    mode: isExecutable ? 0o755 : 0o644,
  }));
  const { exitCode, stderr } = await inBox(engine, box, FILL, await tarOf(files), setup);
  if (exitCode === 0) return;
  throw new Failure(`The fixture of ${id} could not be set up (exit ${exitCode}).`, {
    output: stderr,
    next: "If its Setup section is at fault, mend it and make a new plan.",
  });
}
