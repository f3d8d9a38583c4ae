import { runLongCommand } from "../../box/cli/box-lock.ts";
import type { OpenBox } from "../../box/cli/open-box.ts";
import { runSteps } from "../../box/cli/run-steps.ts";
import { note } from "../../cli/output.ts";
import { requireInForce } from "../../config/cli/installed-files.ts";
import { awaitDockerSteps } from "../../containers/control/steps.ts";
import { composeStep, usesCompose } from "../../devcontainer/control/compose-step.ts";
import { readAlerts } from "../../journal/cli/read-journal.ts";
import { commandsStep } from "../control/commands-step.ts";
import { isSetupCause } from "../protocol.ts";

/** Goes on with a set-up that failed, after a change that may have been what it lacked. */
export async function retryFailedSetup({ engine, home, box }: OpenBox): Promise<void> {
  if (!(await readAlerts(engine, box.name)).some(({ cause }) => isSetupCause(cause))) return;
  note("The project's set-up failed earlier, so it runs again.");
  const left = "The change is made, but the set-up is not finished.";
  await runLongCommand({ engine, home, box: box.name, activity: "applying", left }, async () => {
    const { installed } = await requireInForce(engine, box.name);
    // A secret that changes the box's certificates restarts the sidecar.
    const steps = awaitDockerSteps(engine, installed, []);
    const ids = () => steps.map(({ id }) => id);
    if (steps.length > 0 && usesCompose(installed.project)) steps.push(composeStep(engine, installed, ids()));
    await runSteps([...steps, commandsStep(engine, installed, ids())]);
  });
}
