import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "../../src/lib/program.ts";
import { shortHash } from "../../src/lib/short-hash.ts";
import { CACHE, CHECKOUT } from "../layout.ts";
import { SYSTEM_PATH } from "../programs.ts";
import { withLock } from "../setup/lock.ts";
import { docker, succeeds } from "./run.ts";

/** The lab has no mirror, so the image must already have what a box would install on it. */
function requiredPackages(): string[] {
  const script = readFileSync(join(CHECKOUT, "image/project/furnish.sh"), "utf8");
  const packages = /^wanted="(.+) \$\*"$/m.exec(script)?.[1];
  if (!packages) throw new Error("image/project/furnish.sh no longer lists its packages as wanted=.");
  return packages.split(" ");
}

/** Gives the lab's engine an image of Debian 12, whose tools are older than those of walledbox's own. */
export async function importDebian12(): Promise<string> {
  const packages = requiredPackages();
  const tag = shortHash(...packages);
  const tar = join(CACHE, `debian-12-${tag}.tar`);
  await withLock("Debian 12", async () => {
    if (existsSync(tar)) return;
    const args = ["--variant=apt", "--format=tar", `--include=${packages.join(",")}`, "bookworm", `${tar}.new`];
    await runProgram("mmdebstrap", args, { env: { ...process.env, PATH: SYSTEM_PATH } });
    renameSync(`${tar}.new`, tar);
  });
  const image = `lab-debian-12:${tag}`;
  if ((await docker(["image", "inspect", image])).code !== 0) await succeeds(docker(["import", tar, image]));
  return image;
}
