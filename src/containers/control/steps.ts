import { failIfEngineStops } from "../../box/control/engine-stopped.ts";
import type { Host } from "../../box/control/host.ts";
import { imageSteps } from "../../box/control/image-steps.ts";
import { addProgram, listPrograms } from "../../box/control/programs-volume.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import { serializeFailure } from "../../box/step-event.ts";
import { type Step, StepWarning } from "../../box/step-graph.ts";
import type { Engine } from "../../engine/client.ts";
import type { Installed } from "../../policy/installed.ts";
import { AWAIT_DOCKER } from "../protocol.ts";
import { SIDECAR_PACKAGES } from "../settings.ts";

/** Builds the sidecar's image, and copies Docker's client from it for boxes to use. */
export function prepareSidecarSteps(host: Host, installed: Installed, previous?: Installed): Step[] {
  const { sidecarImage, programs } = installed;
  const folder = programs.docker;
  if (!sidecarImage || !folder) return [];
  const run: Step["run"] = async (context) => {
    let outcome: string | undefined;
    for (const step of imageSteps({ ...host, outbound: installed }, SIDECAR_PACKAGES))
      outcome = await step.run(context);
    if (previous?.programs.docker !== folder && !(await listPrograms(host, sidecarImage, [folder])).includes(folder))
      await addProgram(host, sidecarImage, { folder, kind: "docker" });
    return outcome;
  };
  return [{ id: "sidecar-image", title: "Build the sidecar's image", needs: ["image"], run }];
}

/** The warden starts the sidecar. This waits for it, so that set-up commands can use it. */
export function awaitDockerSteps(engine: Engine, { name, sidecarImage }: Installed, needs: string[]): Step[] {
  const run: Step["run"] = async ({ signal }) => {
    await callWarden(engine, name, AWAIT_DOCKER, undefined, signal).catch((error) => {
      signal.throwIfAborted();
      const { cause, ...details } = serializeFailure(error);
      throw new StepWarning(`The box cannot run containers. ${cause}`, details);
    });
    return undefined;
  };
  return sidecarImage
    ? [{ id: "docker", title: "Start Docker for the box", needs, run: failIfEngineStops(engine, run) }]
    : [];
}
