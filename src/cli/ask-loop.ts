import { tellWarden } from "../launch/warden-client.ts";
import type { LoopRequest } from "../messages/loop-control.ts";
import type { LoopState } from "../messages/loop-state.ts";
import { openRunningBox } from "./open-box.ts";
import type { BoxOptions } from "./options.ts";
import { readLoopState } from "./read-journal.ts";

/** Has the warden change the loop, and resolves to the loop's state afterwards. */
export async function askLoop(options: BoxOptions, request: LoopRequest): Promise<{ box: string; state: LoopState }> {
  const { engine, box } = await openRunningBox(options, ["warden"]);
  await tellWarden(engine, box.name, { type: "loop", request });
  return { box: box.name, state: await readLoopState(engine, box.name) };
}
