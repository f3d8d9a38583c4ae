import { lstatSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import type { Token } from "marked";
import type { FixtureFile } from "./schema.ts";

const MAX_FILES = 1000;
const MAX_MIB = 4;

export type Complain = (problem: string) => void;

const isInside = (path: string) =>
  path !== "" && path.split("/").every((part) => !["", ".", "..", ".git"].includes(part) && !/[\\\0]/.test(part));

/** Links are refused, since one could carry any of the owner's files to the model. */
function filesIn(suite: string, name: string, complain: Complain): FixtureFile[] {
  const root = join(suite, name);
  const isFolder = isInside(name) && statSync(root, { throwIfNoEntry: false })?.isDirectory();
  if (!isFolder || relative(realpathSync(suite), realpathSync(root)).split(sep)[0] === "..") {
    complain(`the fixture ${name} is not a folder inside the suite.`);
    return [];
  }
  const files: FixtureFile[] = [];
  const paths = readdirSync(root).sort();
  let bytes = 0;
  for (const path of paths) {
    if (path.split("/").includes(".git")) continue;
    const found = lstatSync(join(root, path));
    bytes += found.isFile() ? found.size : 0;
    if (bytes > MAX_MIB * 1024 ** 2 || paths.length > MAX_FILES) {
      complain(`the fixture ${name} has more than ${MAX_FILES} files or ${MAX_MIB} MiB.`);
      return [];
    }
    if (found.isDirectory()) for (const inner of readdirSync(join(root, path)).sort()) paths.push(`${path}/${inner}`);
    else if (!found.isFile()) complain(`${name}/${path} is a link or a device. Make it in the Setup section instead.`);
    else
      files.push({ path, base64: readFileSync(join(root, path), "base64"), isExecutable: (found.mode & 0o100) !== 0 });
  }
  return files;
}

/** A Fixture section has a line `Folder: PATH`, or a heading and a code block for each file, or both. */
export function readFixture(section: Token[], suite: string, complain: Complain): FixtureFile[] {
  const files = new Map<string, FixtureFile>();
  const blocks = section.filter(({ type }) => type !== "space");
  for (const [index, block] of blocks.entries()) {
    const folder = /^folder:\s*`?(.+?)\/?`?$/i.exec(block.raw.trim())?.[1];
    for (const file of folder ? filesIn(suite, folder, complain) : []) files.set(file.path, file);
    if (block.type === "code" && blocks[index - 1]?.type !== "heading")
      complain("a fixture's code block has no heading to name it.");
    if (block.type !== "heading") continue;
    const path = String(block.text).replaceAll("`", "");
    const code = blocks[index + 1];
    if (!isInside(path)) complain(`the fixture's file ${path} is not a path inside the repository.`);
    else if (code?.type !== "code") complain(`the fixture's file ${path} has no code block under its heading.`);
    else {
      const base64 = Buffer.from(`${code.text}\n`).toString("base64");
      files.set(path, { path, base64, isExecutable: String(code.text).startsWith("#!") });
    }
  }
  if (blocks.length > 0 && !blocks.some(({ type }) => type === "heading"))
    complain("the Fixture section gives no file.");
  return [...files.values()];
}
