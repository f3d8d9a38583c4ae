// Each long command is cut short at every step that it prints, by Ctrl-C and by an engine restart. Following the advice
// that it then gives must end in the state that was asked for. interruptions.test.ts has a sample of this.
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { boxNamed } from "../support/box.ts";
import { CUTS, cutAtEach, discoverSteps } from "../support/interruptions.ts";
import * as commands from "../support/long-commands.ts";

const HOUR_MS = 3600_000;
vi.setConfig({ testTimeout: HOUR_MS, hookTimeout: HOUR_MS });

function cutEverywhere(scenario, lastStep) {
  let steps;
  beforeAll(async () => {
    steps = await discoverSteps(scenario);
    // Or else a change in the form of the progress lines would leave nothing to cut at.
    expect(steps.join("\n")).toContain(lastStep);
  });
  test.each(Object.keys(CUTS))("after %s at any step, the advice leads to what was asked for", async (cut) => {
    expect((await cutAtEach(scenario, cut, steps)).join("\n\n")).toBe("");
  });
}

describe("on a box of its own", () => {
  const box = boxNamed();
  afterAll(() => box.cli(["destroy", "--yes"]));
  describe("destroy", () => cutEverywhere(commands.destroying(box), "Deleting the volumes"));
  describe("start", () => cutEverywhere(commands.starting(box), "Run the project's commands"));
});

describe("on one box", () => {
  const box = boxNamed();
  beforeAll(() => commands.startSharedBox(box));
  afterAll(() => box.cli(["destroy", "--yes"]));
  describe("install", () => cutEverywhere(commands.installing(box), "Checking the walls"));
  describe("snapshot", () => cutEverywhere(commands.snapshotting(box), "Saving the system"));
  describe("restore", () => cutEverywhere(commands.restoring(box), "Switching to the new container"));
  describe("rebuild", () => cutEverywhere(commands.rebuilding(box), "Installing the packages"));
});
