import { commandFor, type OpenBox } from "../../box/cli/open-box.ts";
import { isWorkspaceFilled } from "../../checkout/control/copy-step.ts";
import { Failure } from "../../lib/failure.ts";

export async function requireRepository({ engine, box }: OpenBox): Promise<void> {
  if (await isWorkspaceFilled(engine, box.name)) return;
  throw new Failure("The repository has not been copied into the box yet.", {
    next: `Run ${commandFor(box.name, "start")}.`,
  });
}
