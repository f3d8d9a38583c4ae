import { askBox } from "../../box/control/ask-box.ts";
import { BOX_ENVIRONMENT } from "../../box/environment.ts";
import type { JobContext } from "./run-task.ts";

const ANSWER_WITHIN_MS = 30_000;
const CHECK = "git --version && /usr/bin/env bash -c 'id -un 0' && dpkg-query --show dpkg";

/** Whether a running box can run the programs that a session needs. One that does not answer cannot. */
export async function systemWorks({ engine, installed }: JobContext): Promise<boolean> {
  const spec = { command: ["/bin/sh", "-c", CHECK], env: BOX_ENVIRONMENT };
  return (await askBox(engine.box(installed.name), spec, ANSWER_WITHIN_MS))?.exitCode === 0;
}
