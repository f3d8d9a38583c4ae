// An agent that ends with its box, or that loses its gate, has not failed.
import { askBox } from "../../box/control/ask-box.ts";
import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { waitUntil } from "../../lib/wait.ts";
import type { StoppedPart } from "../outcome.ts";

/** How long an engine may go on calling a container running after it has ended. */
export const ENGINE_NOTICES_WITHIN_MS = 5000;
/** It needs nothing of the box's own system. */
const PROBE = { command: [`${PATHS.node}/bin/catatonit`, "-V"] };

/** Call it before the session. The result tells what has stopped or started again since, if anything has. */
export async function watchParts(engine: Engine, box: string): Promise<() => Promise<StoppedPart | undefined>> {
  async function runOf(part: "box" | "gate"): Promise<string | undefined> {
    const state = await engine.box(box).part(part).state();
    return state?.isRunning ? `${state.id}@${state.startedAt}` : undefined;
  }
  const runs = () => Promise.all([runOf("box"), runOf("gate")]);
  const [boxBefore, gateBefore] = await runs();
  const look = () =>
    runs().then(
      ([boxNow, gateNow]): StoppedPart | undefined => {
        if (!boxNow || boxNow !== boxBefore) return "box";
        return gateNow && gateNow === gateBefore ? undefined : "gate";
      },
      () => "engine" as const,
    );
  return async () => {
    // The agent's output ends before the engine knows why. Only a box that has outlived the agent can run a command.
    const isAlive = (await askBox(engine.box(box), PROBE, ENGINE_NOTICES_WITHIN_MS))?.exitCode === 0;
    const hasBoxGone = async () => ![undefined, "gate"].includes(await look());
    if (!isAlive) await waitUntil(hasBoxGone, { withinMs: ENGINE_NOTICES_WITHIN_MS });
    return look();
  };
}
