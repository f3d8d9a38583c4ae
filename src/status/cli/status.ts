import { join } from "node:path";
import type { Command } from "commander";
import { chooseProvider } from "../../agents/choose.ts";
import { recoveryPart } from "../../backups/cli/status.ts";
import { peekAtWarden, stateOf } from "../../box/cli/box-state.ts";
import { commandFor, findBox } from "../../box/cli/open-box.ts";
import { readInstalled } from "../../box/control/installed.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { sayJson, sayTable } from "../../cli/output.ts";
import { boxFolder } from "../../config/box-files.ts";
import { readToml } from "../../config/toml-file.ts";
import { type Box, PARTS } from "../../engine/boxes.ts";
import { harnessPart } from "../../harness/cli/status.ts";
import { heartbeatPart } from "../../heartbeat/cli/status.ts";
import { readAlerts, readEvents, readLoopState } from "../../journal/cli/read-journal.ts";
import { changesBetween } from "../../lib/changes.ts";
import { errorMessage, explainError } from "../../lib/failure.ts";
import { counted } from "../../lib/plain-text.ts";
import { UnreadableRecord } from "../../lib/record.ts";
import { formatSize } from "../../lib/size.ts";
import { describeLogins } from "../../login/cli/status.ts";
import type { Installed } from "../../policy/installed.ts";
import { type Caps, unwaivedCaps } from "../../policy/limits.ts";
import { type Walls, wallsSchema } from "../../policy/schema.ts";
import { loopPart } from "../../sessions/cli/status.ts";
import { storagePart } from "../../storage/cli/status.ts";
import { readReport, taskRows } from "../../tasks/cli/status.ts";
import { countTasks } from "../../tasks/report.ts";
import { imagePart } from "../../updates/cli/status.ts";
import { decideWorkState } from "../work-state.ts";
import { lastDayPart } from "./last-day.ts";
import { readingAhead } from "./read-ahead.ts";
import { wallsPart } from "./walls.ts";

/** As long as a warden that has only just started is waited for. */
const WARDEN_WITHIN_MS = 20_000;

const STATUS_PARTS = [
  loopPart,
  lastDayPart,
  wallsPart,
  storagePart,
  imagePart,
  recoveryPart,
  heartbeatPart,
  harnessPart,
];

/** Whether the owner's file matches the applied walls. A wrong file must not hide the state of the box. */
function wallsFileState(path: string, installed: Walls | undefined): { state: string; problem?: string } {
  try {
    const file = readToml(path, wallsSchema);
    return { state: !file ? "missing" : changesBetween(installed, file.value).length > 0 ? "edited" : "installed" };
  } catch (error) {
    return { state: "invalid", problem: errorMessage(error) };
  }
}

function describeCaps(caps: Caps, { walls }: Installed): string {
  const { cpus, memoryBytes, processes } = unwaivedCaps(caps, walls.limits);
  return [
    cpus ? counted(cpus, "CPU core") : "no CPU cap",
    memoryBytes ? `${formatSize(memoryBytes)} of memory` : "no memory cap",
    processes ? `${processes} processes` : "no process cap",
  ].join(", ");
}

/** Its records may be gone already. */
function sayRemains({ name, source, parts }: Box, state: string, options: BoxOptions): void {
  const advice = state === "destroying" ? "" : `; finish with ${commandFor(name, "destroy")}`;
  if (options.json) sayJson({ name, state, workState: "stopped", source, parts });
  else
    sayTable([
      ["Box", name],
      ["State", `${state}${advice}`],
    ]);
}

async function status(options: BoxOptions): Promise<void> {
  const opened = await findBox(options).catch(async (error) =>
    (await import("../../fleet/cli/status.ts")).sayAbsent(error, options),
  );
  if (!opened) return;
  const { home, box, ...found } = opened;
  if (box.isBeingDestroyed) return sayRemains(box, stateOf({ home, box }, undefined), options);
  const engine = readingAhead(found.engine, box);
  let unreadable: string | undefined;
  // The owner needs the rest of the status most when the walls cannot be read.
  const noteUnreadable = (error: unknown) => {
    if (!(error instanceof UnreadableRecord)) throw error;
    unreadable = explainError(error);
    return undefined;
  };
  const [installed, events, tasks, loop, warden] = await Promise.all([
    readInstalled(engine, box.name).catch(noteUnreadable),
    readEvents(engine, box.name),
    readReport(engine, box.name),
    readLoopState(engine, box.name),
    peekAtWarden(engine, box, WARDEN_WITHIN_MS),
  ]);
  const path = join(boxFolder(home, box.name), "walls.toml");
  const wallsFile = { path, ...wallsFileState(path, installed?.walls) };
  const web = box.state === "running" && warden?.wired === true;
  const state = stateOf({ home, box }, warden);
  const provider = installed && chooseProvider(installed);
  const known = { engine, home, box, installed, events, loop, warden };
  const parts = await Promise.all(STATUS_PARTS.map((part) => part(known)));
  const alerts = await readAlerts(engine, box.name);

  if (options.json) {
    return sayJson({
      name: box.name,
      state,
      workState: decideWorkState({ box, state, warden, provider, loop, tasks, alerts }).workState,
      source: box.source,
      parts: box.parts,
      web,
      fault: unreadable ?? warden?.fault ?? null,
      limits: installed?.caps ?? null,
      containerLimits: installed?.sidecarCaps ?? null,
      wallsFile,
      logins: warden?.logins ?? null,
      ...Object.assign({}, ...parts.map((part) => part.json)),
      tasks: countTasks(tasks),
      alerts,
    });
  }
  const advice: Record<string, string> = {
    edited: `, which has edits that are not applied yet; run ${commandFor(box.name, "apply")}`,
    missing: `, which is missing; ${commandFor(box.name, "start")} recreates it`,
    invalid: ", which has errors, so the last applied version is in use",
  };
  const partStates = PARTS.map((part) => `${part} ${box.parts[part]}`).join(", ");
  const access = box.isTrusted ? "open, because the box is trusted" : "connected; the gate checks every request";
  const rows = [
    ["Box", box.name],
    ...taskRows(box.name, tasks),
    ["State", state === "degraded" ? `degraded: not fully up (${partStates})` : state],
    ["Fault", unreadable ?? warden?.fault],
    ["Repository", box.source],
    ["Web", web ? access : "no network access right now"],
    ["Limits", installed && describeCaps(installed.caps, installed)],
    [
      "Containers",
      installed?.sidecarCaps && `allowed, with ${describeCaps(installed.sidecarCaps, installed)} of their own`,
    ],
    ["Walls", `set in ${path}${advice[wallsFile.state] ?? ""}`],
    ...(wallsFile.problem?.split("\n").map((line) => ["", line]) ?? []),
    ...(warden?.logins ? describeLogins(warden.logins, Date.now(), provider) : []),
    ...parts.flatMap((part) => part.rows),
    ...alerts.flatMap(({ text, next }) => [
      ["Alert", text],
      ["", next],
    ]),
  ];
  sayTable(rows.flatMap(([label = "", text]) => (text ? [[label, text]] : [])));
}

export function define(command: Command): void {
  command.action(status);
}
