import type { Engine } from "../../engine/client.ts";
import { errorMessage } from "../../lib/failure.ts";
import type { ContainerSpec } from "../container-spec.ts";

/**
 * An engine that went down while it was starting a container can keep remains of that start, under the container's id.
 * It then refuses that container for good, but not a new one.
 */
export function isStuck(startError: unknown): boolean {
  return /already exists|mkdir .*: file exists|container with id exists|marked for removal/i.test(
    errorMessage(startError),
  );
}

/**
 * Starts a helper, in a new container if the one that it has will not start. That one may be stuck, or have lost its
 * mounts when WSL restarted.
 */
export async function startHelper(engine: Engine, spec: ContainerSpec): Promise<void> {
  const helper = engine.container(spec.name);
  await engine.ensureHelper(spec);
  await helper.start().catch(async () => {
    await helper.remove();
    await engine.ensureHelper(spec);
    await helper.start();
  });
}
