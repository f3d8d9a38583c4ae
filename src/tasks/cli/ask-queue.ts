import { commandFor, type OpenBox } from "../../box/cli/open-box.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import { MAX_CONTROL_LINE_BYTES } from "../../box/warden-protocol.ts";
import { note } from "../../cli/output.ts";
import { errorMessage, Failure, usageFailure } from "../../lib/failure.ts";
import type { Method } from "../../lib/rpc.ts";
import { explainOtherVersion } from "../../undo/cli/other-version.ts";
import type { Changed } from "../protocol.ts";

/** Sends a request, and prints the result with `print`, and then the warden's warnings. */
export async function askQueue<Request, Result extends Changed>(
  opened: OpenBox,
  method: Method<Request, Result>,
  request: NoInfer<Request>,
  print: (result: Result) => void,
): Promise<void> {
  const { engine, box } = opened;
  if (Buffer.byteLength(JSON.stringify({ type: method.name, request })) >= MAX_CONTROL_LINE_BYTES)
    throw usageFailure("That is too much text for one request.", "Split it into several.");
  const result = await callWarden(engine, box.name, method, request).catch((error) => {
    // A refusal of the request itself is the same in every version.
    if (!errorMessage(error).includes("another version")) throw error;
    return explainOtherVersion(opened, error);
  });
  print(result);
  for (const warning of result.warnings) note(warning);
  if (result.isSaved) return;
  throw new Failure("The change is in force, but the disk refused to store it. It is lost if the warden restarts.", {
    next: `Free some space on the engine's disk; see ${commandFor(box.name, "storage")}. It is stored with the next change to a task.`,
  });
}
