import { expect, test, vi } from "vitest";
import { runSteps } from "../../box/cli/run-steps.ts";
import { requireInForce } from "../../config/cli/installed-files.ts";
import { sampleInstalled } from "../../policy/sample-installed.ts";
import { retryFailedSetup } from "./retry.ts";

vi.mock("../../box/cli/run-steps.ts");
vi.mock("../../config/cli/installed-files.ts");
vi.mock("../../cli/output.ts");
vi.mock("../../box/cli/box-lock.ts", () => ({ runLongCommand: (_, work) => work() }));
vi.mock("../../journal/cli/read-journal.ts", () => ({ readAlerts: async () => [{}] }));
vi.mock("../protocol.ts", async (original) => ({ ...(await original()), isSetupCause: () => true }));

async function needsOfSteps(fields) {
  vi.mocked(requireInForce).mockResolvedValue({ installed: sampleInstalled({}, fields) });
  await retryFailedSetup({ engine: { box() {} }, box: { name: "shop" } });
  return Object.fromEntries(vi.mocked(runSteps).mock.lastCall[0].map(({ id, needs }) => [id, needs]));
}

test("the commands wait for Docker and the Compose services, which a new secret restarts", async () => {
  expect(await needsOfSteps({})).toEqual({ commands: [] });
  expect(await needsOfSteps({ sidecarImage: "image" })).toEqual({ docker: [], commands: ["docker"] });
  expect(await needsOfSteps({ sidecarImage: "image", project: { compose_files: ["compose.yaml"] } })).toEqual({
    docker: [],
    compose: ["docker"],
    commands: ["docker", "compose"],
  });
});
