import { commandFor } from "../../box/cli/open-box.ts";
import { PATHS } from "../../box/paths.ts";
import { readWardenRecord } from "../../journal/cli/read-journal.ts";
import type { RecordKind } from "../../lib/record.ts";
import type { StatusPart } from "../../status/cli/part.ts";
import { HEARTBEAT_RECORD, type HeartbeatRecord, heartbeatRecord, OUTBOX_RECORD, outboxRecord } from "../protocol.ts";
import { beatRepository } from "../settings.ts";

type Heartbeat = Pick<HeartbeatRecord, "lastBeatAt" | "problem" | "workflow">;

function describeHeartbeat({ lastBeatAt, problem, workflow }: Heartbeat, box: string): string {
  const watch = {
    active: "GitHub will alert you if the reports stop",
    disabled: "the GitHub workflow that alerts you if the reports stop is disabled",
    missing: `to be alerted if the reports stop, run ${commandFor(box, "heartbeat install")}`,
    unknown: undefined,
  };
  const last = lastBeatAt
    ? `last reported to GitHub at ${lastBeatAt.slice(0, 16).replace("T", " ")} UTC`
    : "has not reported to GitHub yet";
  return [last, problem && `cannot report now: ${problem}`, watch[workflow]].filter(Boolean).join("; ");
}

export const heartbeatPart: StatusPart = async ({ engine, box, installed }) => {
  const read = <T>(file: string, kind: RecordKind<T>) =>
    readWardenRecord(engine, box.name, kind, `${PATHS.journal}/${file}`);
  const rows: [string, string][] = [];
  let heartbeat: Heartbeat | null = null;
  if (installed && beatRepository(installed.walls)) {
    const record = await read(HEARTBEAT_RECORD, heartbeatRecord);
    const { lastBeatAt = null, problem = null, workflow = "unknown" } = record ?? {};
    heartbeat = { lastBeatAt, problem, workflow };
    rows.push(["Heartbeat", describeHeartbeat(heartbeat, box.name)]);
  }
  let webhook = null;
  if (installed?.walls.alerts.webhook) {
    const { waiting = [], problem = null } = (await read(OUTBOX_RECORD, outboxRecord)) ?? {};
    // The rest of the address is as good as a password.
    webhook = { host: new URL(installed.walls.alerts.webhook).host, unsent: waiting.length, problem };
    const text = problem ? `${problem}; alerts not sent yet: ${waiting.length}` : `alerts are sent to ${webhook.host}`;
    rows.push(["Webhook", text]);
  }
  return { json: { heartbeat, webhook }, rows };
};
