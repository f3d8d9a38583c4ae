import type { Command } from "commander";
import { commandFor, openBox, openEngineOfBox } from "../../box/cli/open-box.ts";
import { openHostOfBox, refuseMissingWalls } from "../../box/cli/open-host.ts";
import { runSteps } from "../../box/cli/run-steps.ts";
import type { Host } from "../../box/control/host.ts";
import { readInstalled } from "../../box/control/installed.ts";
import { installedFrom } from "../../box/control/launch.ts";
import { interruption } from "../../cli/interruption.ts";
import { type BoxOptions, YES_TO_ENGINE } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { defaultSettings, defaultWalls, settingsFile, wallsFile } from "../../config/box-files.ts";
import { requireInstalled } from "../../config/cli/installed-files.ts";
import { listWallsDown } from "../../config/cli/walls-down.ts";
import { listBoxes } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { withLock } from "../../lib/lock.ts";
import { plainLine, shortened } from "../../lib/plain-text.ts";
import type { Installed } from "../../policy/installed.ts";
import { fullCheck } from "../control/full-check.ts";
import { quickCheck } from "../control/quick/quick-check.ts";
import { removeTwins } from "../control/twins/twin.ts";
import { type CheckResult, failedChecks, WALLS } from "../result.ts";
import { CHECK_LOCK, startSweeper } from "./sweeper.ts";

/** `box` is null where the default walls were checked. */
type Report = { box: string | null; checks: CheckResult[] };

async function openInstalled(options: BoxOptions): Promise<{ engine: Engine; installed: Installed }> {
  const { engine, box } = await openBox(options);
  return { engine, installed: await requireInstalled(engine, box.name) };
}

function newBoxOn(host: Host): Installed {
  const { home, facts } = host;
  const walls = wallsFile(home.defaults, defaultWalls(home, facts));
  return installedFrom(host, "check", { walls, settings: settingsFile(home.defaults, defaultSettings(home)) });
}

async function checkQuickly(options: BoxOptions): Promise<Report> {
  const { engine, installed } = await openInstalled(options);
  return { box: installed.name, checks: await quickCheck(engine, installed) };
}

async function checkFully(options: BoxOptions): Promise<Report> {
  const host = await openHostOfBox(options);
  refuseMissingWalls(host);
  const hasBox = options.box !== undefined || (await listBoxes(host.engine)).length > 0;
  const working = hasBox ? (await openInstalled(options)).installed : undefined;
  if (!working) note("There is no box yet, so this checks the walls that a new one would have.");
  const { steps, results } = fullCheck(host, working ?? newBoxOn(host), hasBox);

  const cleanly = async () => {
    await removeTwins(host);
    const dismissSweeper = startSweeper(working?.name);
    try {
      await runSteps(steps);
    } finally {
      note("Removing the test boxes...");
      await removeTwins(host).finally(dismissSweeper);
    }
  };
  const onWait = () => note("Waiting for another check to end...");
  await withLock(host.home.locks, CHECK_LOCK, cleanly, { onWait, signal: interruption() });
  return { box: working?.name ?? null, checks: results };
}

const WORDS = { proven: "proven", held: "ok", crossed: "FAILED", unproven: "UNPROVEN", "not-applicable": "n/a" };

function checkLine({ verdict, name, detail }: CheckResult): string {
  const isPlain = verdict === "proven" || verdict === "held";
  return `  ${WORDS[verdict].padEnd(8)}  ${name}${isPlain ? "" : `: ${plainLine(shortened(detail, 400))}`}`;
}

/** Prints the checks under their walls, and then their count. */
function sayChecks(checks: CheckResult[]): void {
  for (const [wall, title] of Object.entries(WALLS)) {
    say([title, ...checks.filter((check) => check.wall === wall).map(checkLine)].join("\n"));
  }
  const failed = failedChecks(checks).length;
  const left = checks.filter(({ verdict }) => verdict === "not-applicable").length;
  say(`\n${checks.length - failed - left} passed, ${failed} failed, ${left} did not apply.`);
}

function makeCheckFailure({ box, checks }: Report, isQuick: boolean): Failure {
  const wallsWith = (verdict: CheckResult["verdict"]) =>
    [...new Set(checks.filter((check) => check.verdict === verdict).map(({ wall }) => `"${WALLS[wall]}"`))].join(", ");
  if (!wallsWith("crossed")) {
    return new Failure(`These walls could not be proven: ${wallsWith("unproven")}.`, {
      next: "Run the check again, on a machine that is less busy. If it fails again, please report the output above.",
    });
  }
  const fix = box && `Undo any change made to the box's containers by hand, or run ${commandFor(box, "rebuild")}.`;
  const advice = "Until the check passes, do not leave an agent unattended on this engine. See docs/check.md.";
  return new Failure(`These walls do not hold: ${wallsWith("crossed")}.`, { next: isQuick && fix ? fix : advice });
}

async function check(options: BoxOptions & { quick?: boolean }): Promise<void> {
  const report = await (options.quick ? checkQuickly(options) : checkFully(options));
  const passed = failedChecks(report.checks).length === 0;
  const { engine } = await openEngineOfBox(options);
  const down = await listWallsDown(engine, report.box === null ? undefined : await readInstalled(engine, report.box));
  if (options.json) sayJson({ passed, wallsDown: down.names, ...report });
  else {
    sayChecks(report.checks);
    for (const words of down.words) say(`Walls down: ${words}.`);
  }
  if (!passed) throw makeCheckFailure(report, options.quick ?? false);
}

export function define(command: Command): void {
  command
    .option("--quick", "only compare the box's containers with its applied walls, and test its network")
    .option("-y, --yes", YES_TO_ENGINE)
    .action(check);
}
