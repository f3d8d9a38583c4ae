import { commandFor, type OpenBox } from "../../box/cli/open-box.ts";
import { readInstalled } from "../../box/control/installed.ts";
import { currentPrograms } from "../../box/control/program-steps.ts";
import { wasInterrupted } from "../../cli/interruption.ts";
import { Failure } from "../../lib/failure.ts";

/** A box's warden and jobs run the program that it was last started with, which may know nothing of the request. */
export async function explainOtherVersion({ engine, box }: OpenBox, error: unknown): Promise<never> {
  const installed = wasInterrupted() ? undefined : await readInstalled(engine, box.name).catch(() => undefined);
  if (!installed || installed.programs.walledbox === currentPrograms().walledbox) throw error;
  const stopped = box.state === "stopped" ? ` A stopped box is upgraded by ${commandFor(box.name, "start")}.` : "";
  throw new Failure(`The box "${box.name}" has another version of walledbox, which could not do this.`, {
    next: `Run \`walledbox upgrade\`, then try again.${stopped}`,
  });
}
