import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { commandFor, openBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson, sayTable } from "../../cli/output.ts";
import { textOnly } from "../../lib/commands.ts";
import { counted, shortened, shortTime, someNames } from "../../lib/plain-text.ts";
import { pipeTask } from "../control/run-task.ts";
import { type MirrorReport, mirrorReportSchema } from "../protocol.ts";
import { askRecovery, type Target } from "./ask-recovery.ts";
import { openJobContext, readRecoveryState } from "./records.ts";

const short = (ref: string) => ref.replace("refs/heads/", "").replace("refs/tags/", "tag ");

function formatRows(report: MirrorReport): string[][] {
  const { uncommitted, left = [], lfs } = report;
  return [
    ["Holds", `${counted(report.branches, "branch", "branches")} and ${counted(report.tags, "tag")}`],
    ["Default branch", short(report.defaultBranch ?? "none")],
    ...report.rewritten.map(({ ref, keptAs }) => [
      "Rewritten",
      `${short(ref)}; in the mirror, its new tip is ${short(keptAs)}`,
    ]),
    ...report.deleted.map((ref) => ["Deleted in the box, kept here", short(ref)]),
    ...report.refused.map((ref) => ["Not mirrored", `${short(ref)}, whose objects fail git's checks`]),
    ...(uncommitted?.fileCount
      ? [["Uncommitted, kept here", someNames(uncommitted.files, uncommitted.fileCount)]]
      : []),
    ...left.map(({ path, reason }) => ["Not mirrored", `${shortened(path, 200)}, because ${reason}`]),
    [
      "Git LFS",
      lfs.used
        ? `in use; its objects are ${lfs.held ? "held here" : "not all held here, only in snapshots"}`
        : "not in use",
    ],
  ];
}

async function describe({ engine, box }: Target, options: BoxOptions, fresh?: MirrorReport): Promise<void> {
  const state = await readRecoveryState(engine, box.name);
  const [report, time] = [fresh ?? state?.mirrored?.report, state?.mirrored?.at];
  const failure = state?.mirror?.failure?.cause;
  if (options.json) return sayJson({ name: box.name, time: time ?? null, failure: failure ?? null, ...report });
  if (report) sayTable([...(time ? [["As of", `${shortTime(time)} UTC`]] : []), ...formatRows(report)]);
  else say(`Nothing is mirrored yet. Do it now with ${commandFor(box.name, "mirror sync")}.`);
  if (failure) say(`The last attempt failed: ${failure}`);
}

async function sync(options: BoxOptions): Promise<void> {
  const opened = await openBox(options);
  await describe(opened, options, mirrorReportSchema.parse(await askRecovery(opened, { type: "mirror" })));
}

async function dismiss(options: BoxOptions): Promise<void> {
  await askRecovery(await openBox(options), { type: "dismiss-rewrite" });
  say("The alert is cleared. The mirror keeps both histories.");
}

/** The far end of the fetch that `pull` runs. */
async function uploadPack(_path: string, options: BoxOptions): Promise<void> {
  const context = await openJobContext(await openBox(options));
  const take = (output: NodeJS.ReadableStream) => pipeline(output, process.stdout, { end: false });
  await pipeTask(context, { type: "serve-mirror" }, take, { input: process.stdin }).finally(() =>
    process.stdin.destroy(),
  );
}

export function define(command: Command): void {
  command
    .command("show", { isDefault: true })
    .description("show which branches and tags are backed up")
    .action(async (options: BoxOptions) => describe(await openBox(options), options));
  command.command("sync").description("back up the git history now").action(sync);
  textOnly(command.command("dismiss")).description("clear the alert about a rewritten default branch").action(dismiss);
  command.command("upload-pack", { hidden: true }).argument("<path>").action(uploadPack);
}
