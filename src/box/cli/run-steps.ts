import { interruption } from "../../cli/interruption.ts";
import type { StepEvent } from "../step-event.ts";
import { runGraph, type Step } from "../step-graph.ts";
import { displaySteps } from "./step-display.ts";

/** Runs steps while showing them, and gives how each ended. */
export async function runSteps(steps: Step[]): Promise<StepEvent[]> {
  const display = displaySteps(steps);
  const ends = new Map<string, StepEvent>();
  const onEvent = (event: StepEvent) => {
    ends.set(event.id, event);
    display.onEvent(event);
  };
  try {
    await runGraph(steps, { onEvent, signal: interruption() });
  } finally {
    display.close();
  }
  return [...ends.values()];
}
