// An archive is a tar of a description, the snapshots' store, the mirror and the records of the tasks.
import { copyFileSync, createWriteStream, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { PATHS } from "../../box/paths.ts";
import { journalFiles } from "../../journal/files.ts";
import { programOutput, runProgram } from "../../lib/program.ts";
import { listRecords } from "../../lib/state-file.ts";
import { pickEntries, readContent, type TarEntry, tarEntries } from "../../lib/tar-entries.ts";
import { ARCHIVE_DESCRIPTION } from "../job-task.ts";
import { isTaskRecord, receiveTasks } from "./archived-tasks.ts";

// An archive may come from anyone. Only data is taken from it: no git config, hook, link or alternate.
const CARRIED = [
  /^\/snapshots\/repository\/(config|(data\/[0-9a-f]{2}|index|keys|snapshots)\/[0-9a-f]{64})$/,
  /^\/snapshots\/(catalog|layers|images)\/[0-9a-f-]+\.json$/,
  /^\/mirror\/(HEAD|packed-refs|shallow|box-state\.json|refs\/(heads|tags|work|modules|kept)\/.+)$/,
  /^\/mirror\/lfs\/objects\/[0-9a-f]{2}\/[0-9a-f]{2}\/[0-9a-f]{64}$/,
  /^\/mirror\/objects\/([0-9a-f]{2}\/[0-9a-f]+|pack\/pack-[0-9a-f]+\.(pack|idx|mtimes))$/,
];
const isCarried = ({ kind, path }: TarEntry) => kind === "file" && CARRIED.some((pattern) => pattern.test(path));

/** The warden goes on saving tasks, and tar fails on a folder that changes while it is read. */
function copyTasks(): string {
  const top = mkdtempSync(`${tmpdir()}/tasks-`);
  const folder = journalFiles(`${top}/journal`).tasks;
  mkdirSync(folder, { recursive: true });
  for (const path of listRecords(journalFiles(PATHS.journal).tasks)) copyFileSync(path, `${folder}/${basename(path)}`);
  return top;
}

export async function* sendArchive(description: string): AsyncGenerator<Buffer> {
  writeFileSync(`${tmpdir()}/${ARCHIVE_DESCRIPTION}`, description);
  const volumes = ["-C", PATHS.setup, "snapshots", "mirror"];
  const args = ["-c", "--sort=name", "-C", tmpdir(), ARCHIVE_DESCRIPTION, ...volumes, "-C", copyTasks(), "journal"];
  const isWanted = (entry: TarEntry) =>
    entry.path === `/${ARCHIVE_DESCRIPTION}` || isCarried(entry) || isTaskRecord(entry);
  yield* pickEntries(programOutput("tar", args), isWanted);
}

/** Fills a new box's store and mirror, and gives it the tasks. */
export async function takeArchive(archive: AsyncIterable<Buffer>): Promise<void> {
  await runProgram("find", [PATHS.snapshots, PATHS.mirror, "-mindepth", "1", "-delete"]);
  const takeTask = receiveTasks(PATHS.journal);
  for await (const entry of tarEntries(archive)) {
    if (isTaskRecord(entry)) await takeTask(entry);
    if (!isCarried(entry)) continue;
    const path = `${PATHS.setup}${entry.path}`;
    mkdirSync(dirname(path), { recursive: true });
    await pipeline(readContent(entry), createWriteStream(path, { flush: true }));
  }
}
