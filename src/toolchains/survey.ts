import { posix } from "node:path";
import type { Survey } from "./plan.ts";
import script from "./survey.sh?raw";
import { VERSION_FILES } from "./version-files.ts";

const MAX_FILE_BYTES = 256 * 1024;

/** Reads the version files in some folders of a repository. `run` gives the output of a command in the box. */
export async function survey(top: string, folders: string[], run: (command: string[]) => Promise<string>) {
  const paths = folders.flatMap((folder) => Object.keys(VERSION_FILES).map((name) => posix.join(folder, name)));
  const output = await run(["bash", "-c", script, "survey", top, String(MAX_FILE_BYTES), ...paths]);
  const texts = new Map([...output.matchAll(/^file (\d+) (.*)$/gm)].map(([, at, text = ""]) => [Number(at), text]));
  const versions = output.matchAll(/^has (\w+) \D{0,40}(\d{1,9}\.\d{1,9}\.\d{1,9})/gm);
  return {
    files: paths.flatMap((path, at) =>
      texts.has(at) ? { path, bytes: Buffer.from(texts.get(at) ?? "", "base64") } : [],
    ),
    present: new Map([...versions].map(([, tool = "", version = ""]) => [tool, version])),
  } satisfies Survey;
}
