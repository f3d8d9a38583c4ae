import { commandFor, openRunningBox } from "../../box/cli/open-box.ts";
import { readInstalled } from "../../box/control/installed.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { sayJson, sayTable } from "../../cli/output.ts";
import { Failure } from "../../lib/failure.ts";
import { workflowPage } from "../names.ts";
import { type SendResult, TEST_ALERT } from "../protocol.ts";
import { beatRepository } from "../settings.ts";

function describeBeat({ outcome, problem, workflow }: SendResult, repository: string, box: string): string {
  const page = workflowPage(repository, box);
  if (outcome === "off") return "off";
  if (outcome === "failed") return `not sent: ${problem}`;
  if (outcome !== "sent") return `not sent: ${problem}; run ${commandFor(box, "login github")}`;
  if (workflow === "missing")
    return `the heartbeat's workflow is not installed; run ${commandFor(box, "heartbeat install")}`;
  if (workflow === "disabled") return `the workflow is disabled; enable it at ${page}`;
  return `sent; the workflow's next run opens an issue. To run it now, press "Run workflow" at ${page}`;
}

function describeWebhook({ outcome, problem }: SendResult): string {
  if (outcome === "off") return "off; walls.toml has no alerts.webhook";
  return outcome === "sent" ? "sent" : `not sent: ${problem}`;
}

export async function testAlert(options: BoxOptions): Promise<void> {
  const { engine, box } = await openRunningBox(options, ["warden", "gate"]);
  const { beat, webhook } = await callWarden(engine, box.name, TEST_ALERT, { type: "test" });
  const walls = (await readInstalled(engine, box.name))?.walls;
  if (options.json) sayJson({ beat, webhook });
  else {
    sayTable([
      ["Heartbeat", describeBeat(beat, (walls && beatRepository(walls)) ?? "", box.name)],
      ["Webhook", describeWebhook(webhook)],
    ]);
  }
  const isBroken = ({ outcome, workflow }: SendResult) =>
    ["failed", "rejected"].includes(outcome) || workflow === "disabled";
  const arrives = ({ outcome, workflow }: SendResult) => outcome === "sent" && workflow !== "missing";
  if ([beat, webhook].some(isBroken))
    throw new Failure("The test alert could not be sent through every configured channel.");
  if ([beat, webhook].some(arrives)) return;
  throw new Failure("The test alert will reach nobody.", {
    next: `Set alerts.webhook in walls.toml, or commit the workflow from ${commandFor(box.name, "heartbeat install")}.`,
  });
}
