// Runs the manual's `walledbox` lines as they are written, in a checkout that has what they name.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CHECKOUT } from "../layout.ts";
import { boxNamed, type LabBox, startBox } from "../support/box.ts";
import { sampleRepository } from "../support/lab.ts";
import { run, succeeds, walledbox } from "../support/run.ts";

const PAGES = [
  "boxes",
  "check",
  "credentials",
  "harness",
  "install",
  "network",
  "sessions",
  "bounds",
  "git",
  "recovery",
];

const LEFT_OUT = {
  "runs until Ctrl-C": / (-f|--follow|launch|open|dashboard|code)\b/,
  "needs a login, or the public web": / (login|upgrade|stack add|plugins (add|marketplace))\b/,
  "needs a proposal": / (proposals|apply) 1\b/,
  "is typed in the box": / service /,
  "acts on the whole engine": /^walledbox (kill|engine stop|check)( +#|$)/,
};

let box: LabBox;
let checkout = "";

beforeAll(async () => {
  checkout = sampleRepository({
    "package.json": '{ "scripts": { "test": "true" } }',
    ".claude/CLAUDE.md": "Be brief.\n",
    "notes.md": "Notes\n",
    "ours.txt": readFileSync(join(CHECKOUT, "plugin/invariants.txt"), "utf8"),
  });
  box = await startBox({ repo: checkout });
  await succeeds(box.sh("mkdir -p build src/db out && touch build/report src/db/schema.sql"));
  cpSync(join(CHECKOUT, "plugin"), join(checkout, "my-harness"), { recursive: true });
});
afterAll(async () => {
  const { boxes } = JSON.parse(await succeeds(walledbox(["list", "--json"])));
  for (const { name } of boxes) if ([box.name, "rehearsal", "imported"].includes(name)) await boxNamed(name).destroy();
});

function linesOf(page) {
  const blocks = readFileSync(join(CHECKOUT, "docs", `${page}.md`), "utf8").match(/^```sh\n.*?^```/gms);
  const lines = blocks.flatMap((block) => block.split("\n")).filter((line) => line.startsWith("walledbox "));
  return lines.filter((line) => !Object.values(LEFT_OUT).some((pattern) => pattern.test(line)));
}

/** With no terminal, `--yes` stands for the owner's answer to a question. */
async function type(line) {
  const env = { PATH: `${CHECKOUT}:${process.env.PATH}`, HOME: checkout, WALLEDBOX_BOX: box.name };
  if (line.includes("--from")) env.WALLEDBOX_BOX = "imported";
  const attempt = (text) => run("bash", ["-c", text], { cwd: checkout, env });
  const first = await attempt(line);
  return first.code !== 0 && first.stderr.includes("--yes") ? attempt(line.replace(/( +#.*)?$/, " --yes")) : first;
}

test.each(PAGES)("the examples of docs/%s.md work", { timeout: 600_000 }, async (page) => {
  expect(linesOf(page)).not.toEqual([]);
  let snapshot = "";
  for (const line of linesOf(page)) {
    const { code, stdout, stderr } = await type(line.replace("3f2a", snapshot));
    expect.soft(code, `${line}\n${stdout}${stderr}`).toBe(0);
    if (line === "walledbox snapshot") snapshot = /\d{8}-\d{6}-(\w{4})/.exec(stdout)[1];
    if (line === "walledbox stop") await succeeds(box.cli(["start"]));
    if (line === "walledbox resume") await succeeds(box.cli(["pause"]));
  }
});
