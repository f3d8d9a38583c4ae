import { connectEngine, type Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { succeeds } from "../../lib/or-else.ts";
import { type Step, StepWarning } from "../step-graph.ts";

/** An engine that is shutting down fails requests in many ways, but first of all it takes no new connection. */
export async function hasEngineStopped(engine: Engine): Promise<boolean> {
  return engine.hasBeenDown() || !(await succeeds(connectEngine(engine.endpoint)));
}

/** A warning says that the box is usable, and blames the step. Neither is true if the engine has stopped. */
export const failIfEngineStops =
  (engine: Engine, run: Step["run"]): Step["run"] =>
  (context) =>
    run(context).catch(async (error) => {
      const isEngines = error instanceof StepWarning && (await hasEngineStopped(engine));
      throw isEngines ? new Failure("The engine stopped answering.") : error;
    });
