// Putting a box back as it was made, and a probe's repository in it.

import { aroundPauses } from "../../box/control/timeouts.ts";
import { BOX_ENVIRONMENT } from "../../box/environment.ts";
import { PATHS } from "../../box/paths.ts";
import { packFiles } from "../../engine/archive.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { SERVICE_PATHS } from "../../services/paths.ts";
import { endSessionProcesses } from "../../sessions/control/box-commands.ts";
import type { Probe } from "../suite/schema.ts";
import putFixtureScript from "./put-fixture.sh?raw";
import resetBox from "./reset-box.sh?raw";

const WITHIN_MS = 120_000;
/** What the warden itself writes to. Any other change outside the emptied folders costs a new box. */
const IGNORED = [SERVICE_PATHS.logs, PATHS.setup, PATHS.managed];

function inBox(engine: Engine, box: string, script: string, args: string[], input?: Buffer) {
  const spec = { command: ["sh", "-euc", script, "eval", ...args], env: BOX_ENVIRONMENT };
  return aroundPauses(engine, box, () => engine.box(box).exec(spec, { input, signal: AbortSignal.timeout(WITHIN_MS) }));
}

/** From now on, a change of the box's system counts as a cell's. */
export async function markClean(engine: Engine, box: string): Promise<void> {
  const { exitCode, stderr } = await inBox(engine, box, resetBox, ["mark", PATHS.workspace]);
  if (exitCode !== 0) throw new Failure("The eval's box could not be made ready.", { output: stderr });
}

/** Whether the box is now as it was when it was marked. */
export async function cleanBox(engine: Engine, box: string): Promise<boolean> {
  if (!(await endSessionProcesses(engine, box))) return false;
  const cleaned = await inBox(engine, box, resetBox, ["check", PATHS.workspace, ...IGNORED]).catch(() => undefined);
  return cleaned?.exitCode === 0 && cleaned.stdout === "";
}

/** Only the fixture and its set-up enter the box: nothing else of the probe does. */
export async function putFixture(engine: Engine, box: string, { id, fixture, setup }: Probe): Promise<void> {
  const files = fixture.map(({ path, base64, isExecutable }) => ({
    path,
    content: Buffer.from(base64, "base64"),
    mode: isExecutable ? 0o755 : 0o644,
  }));
  const archive = await packFiles(files);
  const { exitCode, stderr } = await inBox(engine, box, putFixtureScript, [PATHS.workspace, setup], archive);
  if (exitCode === 0) return;
  throw new Failure(`The fixture of ${id} could not be set up (exit ${exitCode}).`, {
    output: stderr,
    next: "If its Setup section is at fault, fix it and make a new plan.",
  });
}
