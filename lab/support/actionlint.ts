import { existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "../../src/lib/program.ts";
import { CACHE } from "../layout.ts";
import { type Result, run } from "./run.ts";

const VERSION = "1.7.12";

/** conda-forge's build, fetched into the lab's cache unless it is there. */
async function fetchActionlint(): Promise<string> {
  const cached = join(CACHE, `actionlint-${VERSION}`);
  if (existsSync(cached)) return cached;
  const work = mkdtempSync(join(CACHE, "actionlint-download-"));
  try {
    const place = ["--root-prefix", join(work, "root"), "--prefix", join(work, "env")];
    const source = ["--override-channels", "--channel", "conda-forge", "--no-deps", `actionlint=${VERSION}`];
    // micromamba lists each environment that it makes under HOME.
    const env = { ...process.env, HOME: work };
    const next = "The workflow tests fetch actionlint with micromamba. Install it, then try again.";
    await runProgram("micromamba", ["create", "--yes", "--quiet", ...place, ...source], { env, next });
    renameSync(join(work, "env", "bin", "actionlint"), cached);
    return cached;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

/** Lints one GitHub workflow file. */
export async function actionlint(workflow: string): Promise<Result> {
  return run(await fetchActionlint(), ["-no-color", workflow]);
}
