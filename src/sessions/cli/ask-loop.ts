import { openRunningBox } from "../../box/cli/open-box.ts";
import { tellWarden } from "../../box/control/warden-client.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { readLoopState } from "../../journal/cli/read-journal.ts";
import type { LoopState } from "../loop-state.ts";
import type { LoopRequest } from "../protocol.ts";

/** Has the warden change the loop, and resolves to the loop's state afterwards. */
export async function askLoop(options: BoxOptions, request: LoopRequest): Promise<{ box: string; state: LoopState }> {
  const { engine, box } = await openRunningBox(options, ["warden"]);
  await tellWarden(engine, box.name, { type: "loop", request });
  return { box: box.name, state: await readLoopState(engine, box.name) };
}
