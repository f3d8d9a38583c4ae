// A long command is cut short at every step that it prints, by Ctrl-C and by an engine restart. Following the advice
// that it then gives must end in the state that was asked for. interruptions.test.ts has a sample of this.
import { afterAll, beforeAll, expect, test } from "vitest";
import { boxNamed, type LabBox } from "./box.ts";
import { CUTS, type Cut, cutAtEach, discoverSteps, type Scenario } from "./interruptions.ts";

const HOUR_MS = 3600_000;

/** Each command has a test file of its own, so that the labs can share them. */
export function testEveryInterruption(scenarioFor: (box: LabBox) => Scenario, { lastStep }: { lastStep: string }) {
  const scenario = scenarioFor(boxNamed());
  let steps: string[];
  beforeAll(async () => {
    await scenario.setUp?.();
    steps = await discoverSteps(scenario);
    // Or else a change in the form of the progress lines would leave nothing to cut at.
    expect(steps.join("\n")).toContain(lastStep);
  }, HOUR_MS);
  afterAll(() => scenario.box.cli(["destroy", "--yes"]));

  test.each(Object.keys(CUTS) as Cut[])(
    "after %s at any step, the advice leads to what was asked for",
    { timeout: HOUR_MS },
    async (cut) => expect((await cutAtEach(scenario, cut, steps)).join("\n\n")).toBe(""),
  );
}
