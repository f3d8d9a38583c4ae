// Every kind of stored record, against the store's one policy for damage.

import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { filedIssuesRecord, runRecord } from "./audit/protocol.ts";
import { boxStateRecord } from "./backups/box-state.ts";
import { archiveRecord } from "./backups/cli/archive-file.ts";
import { imageRecord, layerRecord, snapshotRecord } from "./backups/snapshot.ts";
import { recoveryRecord } from "./backups/state.ts";
import { dailyCheckRecord } from "./check/warden/daily-check.ts";
import { unfinishedApplyRecord } from "./config/cli/unfinished-apply.ts";
import { historyRecord } from "./eval/attempt/history.ts";
import { attemptRecord, cellRecord, ratingRecord } from "./eval/attempt/records.ts";
import { inputsRecord, planRecord } from "./eval/plan/plan.ts";
import { shippedRecord } from "./eval/shipped.ts";
import { lastSeenRecord } from "./fleet/last-seen.ts";
import { deliveryRecord } from "./forges/delivery-event.ts";
import { pushedTasksRecord } from "./forges/git-host/pushed-tasks.ts";
import { hookStateRecord } from "./harness/state.ts";
import { heartbeatRecord, outboxRecord } from "./heartbeat/protocol.ts";
import { mailRecord } from "./inbox/mail.ts";
import { taskAlertsRecord } from "./inbox/task-alerts.ts";
import { alertsRecord } from "./journal/alerts.ts";
import { journalRecord } from "./journal/entry.ts";
import { engineRecord } from "./kill/control/known-engines.ts";
import { DamagedRecord, UnreadableRecord } from "./lib/record.ts";
import { loadRecord, saveRecord } from "./lib/state-file.ts";
import {
  githubLoginRecord,
  gitLoginRecord,
  modelLoginRecord,
  providerLoginRecord,
  proxyLoginRecord,
} from "./login/credential-store.ts";
import { sharedLoginsRecord } from "./login/login-files.ts";
import { netEventRecord } from "./network/net-event.ts";
import { installedRecord } from "./policy/installed.ts";
import { proposalsRecord } from "./proposals/proposal.ts";
import { sessionLimitsRecord } from "./providers/session-limits.ts";
import { spendingRecord } from "./providers/spending.ts";
import { secretsRecord } from "./secrets/gate/store.ts";
import { secretsSummaryRecord } from "./secrets/summary.ts";
import { serviceRecord } from "./services/inside/definition.ts";
import { loopRecord } from "./sessions/loop-state.ts";
import { storageRecord } from "./storage/protocol.ts";
import { githubRecord } from "./tasks/github/record.ts";
import { taskRecord } from "./tasks/task.ts";
import { taskListRecord } from "./tasks/task-list.ts";
import { taskBatchRecord } from "./tasks/warden/batch.ts";
import { checkpointRecord } from "./undo/checkpoint.ts";

const KINDS = {
  alertsRecord,
  archiveRecord,
  attemptRecord,
  boxStateRecord,
  dailyCheckRecord,
  cellRecord,
  checkpointRecord,
  deliveryRecord,
  engineRecord,
  filedIssuesRecord,
  githubLoginRecord,
  githubRecord,
  gitLoginRecord,
  heartbeatRecord,
  historyRecord,
  hookStateRecord,
  imageRecord,
  inputsRecord,
  installedRecord,
  journalRecord,
  lastSeenRecord,
  layerRecord,
  loopRecord,
  mailRecord,
  modelLoginRecord,
  netEventRecord,
  outboxRecord,
  planRecord,
  proposalsRecord,
  providerLoginRecord,
  proxyLoginRecord,
  pushedTasksRecord,
  ratingRecord,
  recoveryRecord,
  runRecord,
  secretsRecord,
  secretsSummaryRecord,
  serviceRecord,
  sessionLimitsRecord,
  sharedLoginsRecord,
  shippedRecord,
  snapshotRecord,
  spendingRecord,
  storageRecord,
  taskAlertsRecord,
  taskBatchRecord,
  taskListRecord,
  taskRecord,
  unfinishedApplyRecord,
};

// `defineLogin` returns the record that it defines.
const DEFINITION = /(?<!return |function )(?:const (\w+) = )?define(?:Record|Login)[<(]/g;
const WHOLE = '{"format":1,"token":"made-up-secret"}';
const DAMAGE = { emptied: "", cut: WHOLE.slice(0, -4), "filled with NULs": "\0".repeat(WHOLE.length) };

let path = "";
beforeEach(() => {
  const folder = mkdtempSync(join(tmpdir(), "records-"));
  path = join(folder, "record.json");
  return () => rmSync(folder, { recursive: true });
});

test("every kind that the source defines is tested here, and none is stored around the store", () => {
  const sources = readdirSync(import.meta.dirname, { recursive: true, encoding: "utf8" })
    .filter((name) => /(?<!\.test)\.ts$/.test(name) && name !== "lib/record.ts")
    .map((name) => ({ name, text: readFileSync(join(import.meta.dirname, name), "utf8") }));
  const defined = sources.flatMap(({ text }) => [...text.matchAll(DEFINITION)]);
  expect(defined.map(([, name]) => name).sort()).toEqual(Object.keys(KINDS).sort());
  const byHand = sources.filter(({ text }) => /(writeFile(Sync)?|writeAtomically)\([^;]*\bformat: /.test(text));
  // Only whether these markers exist is ever read.
  expect(byHand.map(({ name }) => name).sort()).toEqual(["backups/warden/change.ts", "kill/cli/offer-shortcut.ts"]);
});

test("spending and the walls fail closed, and name the command that recovers", () => {
  expect(spendingRecord).toMatchObject({
    failsClosed: true,
    next: expect.stringContaining("walledbox reset-spending"),
  });
  expect(installedRecord).toMatchObject({ failsClosed: true, next: expect.stringContaining("walledbox apply") });
});

describe.each(Object.entries(KINDS))("%s", (_, kind) => {
  const outcome = kind.failsClosed ? "is an error, and stays" : "is set aside and reported";

  test.each(Object.entries(DAMAGE))(`%s, it ${outcome}`, (_, text) => {
    writeFileSync(path, text);
    const reports = [];
    const load = () => loadRecord(kind, path, (damage) => reports.push(damage));
    if (kind.failsClosed) {
      expect(load).toThrow(DamagedRecord);
      expect(load).toThrow(`${kind.name} is damaged.`);
      expect(readFileSync(path, "utf8")).toBe(text);
    } else {
      expect([load(), load(), existsSync(path)]).toEqual([undefined, undefined, false]);
      expect(readFileSync(`${path}.damaged`, "utf8")).toBe(text);
      expect(reports).toMatchObject([
        { file: path, text: `${kind.name} was damaged. It was set aside as ${path}.damaged.` },
      ]);
    }
  });

  test("a newer version is refused, and is neither set aside nor overwritten", () => {
    const newer = JSON.stringify({ format: kind.version + 1 });
    writeFileSync(path, newer);
    for (const use of [() => loadRecord(kind, path), () => saveRecord(kind, path, {})]) {
      expect(use).toThrow(UnreadableRecord);
      expect(use).toThrow(expect.objectContaining({ next: "Upgrade walledbox. Nothing was changed." }));
    }
    expect(readFileSync(path, "utf8")).toBe(newer);
  });
});
