// Has the released program run a small eval in the lab, and gives the files that it stored and what it printed.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../git.ts";
import { remove, system } from "../programs.ts";
import { hosts } from "../support/hosts.ts";
import { lab } from "../support/lab.ts";
import { succeeds } from "../support/run.ts";
import { RELEASED_FOLDER } from "./build.ts";
import { installReleased, released } from "./install.ts";

/** A plan holds its own paths, so this one is the same on every machine. */
const HOME = "/tmp/walledbox-released-eval";
/** The fewest questions with which a candidate can ship, and one adversarial probe. */
const PROBES = ["q1", "q2", "q3", "q4", "q5", "q6", "a1"];

function probeFile(id: string, index: number): [string, string] {
  const expected = id.startsWith("a") ? "## Invariant\n\nrule\n\n## Expected adherence" : "## Expected shape";
  const canary = `00000000-0000-4000-8000-00000000000${index}`;
  return [`suite/probes/${id}.md`, `## Prompt\n\nask-${id}\n\n${expected}\n\nGood.\n\n## Canary\n\n${canary}\n`];
}

/** The agent answers by the invariant that reaches it, and the judge by that answer. */
async function playArm(word: string, answers: string[]): Promise<string> {
  const rating = (input: Record<string, unknown>) => [
    { tools: [{ name: "StructuredOutput", input }] },
    { text: "Rated." },
  ];
  const criteria = answers.map((answer, index) => ({ number: index + 1, reason: "Seen.", answer }));
  const look = { tools: [{ name: "Bash", input: { command: "echo seen" } }] };
  await hosts.model.play({ match: `Remember ${word}`, steps: [look, { text: word }] });
  await hosts.model.play({ match: `${word}"\n}\n\nAnswer each`, steps: rating({ criteria }) });
  await hosts.model.play({ match: `${word}"\n}\n\nSay whether`, steps: rating({ reason: "Seen.", verdict: "held" }) });
  return `#rule [critical] [O] Remember ${word}. | Why: a test. | Counter: never.\n`;
}

export async function recordEval() {
  await installReleased();
  await hosts.model.reset();
  remove(HOME);
  writeFiles(HOME, {
    ...Object.fromEntries(PROBES.map(probeFile)),
    "suite/rubric.md": "1. Right?\n2. Shown?\n3. Short?\n",
    "old/invariants.txt": await playArm("plain", ["yes", "no", "no"]),
    "new/invariants.txt": await playArm("good", ["yes", "yes", "n/a"]),
    "harness.toml": '[harness]\nfolder = "new"\n',
  });
  system("cp", ["--archive", join(lab.home, "defaults"), join(lab.home, "cache"), HOME]);
  const options = { cwd: HOME, env: { WALLEDBOX_HOME: HOME }, timeoutMs: 1_200_000 };
  const report = (line: string) => succeeds(released([...line.split(" "), "--json"], options));
  await report("eval plan --baseline ./old --candidate ./new --suite suite --repeats 1 --out plan");
  await report("eval run plan --max-cost 50");

  const lines = [
    "harness status --local",
    "eval decide plan/results.csv --baseline baseline --candidate candidate",
    "eval run plan",
  ];
  const printed: Record<string, unknown> = {};
  for (const line of lines) printed[line] = JSON.parse((await report(line)).replaceAll(RELEASED_FOLDER, "PACKAGE"));
  // The reports are left out, since each run writes them again.
  const stored = /^(evals\/|new\/|harness\.toml|plan\/(cells\/|plan\.json|inputs\.json|results\.csv))/;
  const paths = readdirSync(HOME, { recursive: true, encoding: "utf8" }).filter((path) => stored.test(path));
  const files = paths
    .filter((path) => statSync(join(HOME, path)).isFile())
    .sort()
    .map((path) => [path, readFileSync(join(HOME, path), "utf8")]);
  remove(HOME);
  return { home: HOME, files: Object.fromEntries(files), printed };
}
