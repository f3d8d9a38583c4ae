// Small suites and harnesses on disk, for the unit tests and the lab.
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export function writeFolder(parent: string, files: Record<string, string>): string {
  const folder = mkdtempSync(join(parent, "eval-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** A probe whose prompt is `ask-ID`, and whose fixture is ID.txt. An id that begins with "a" is adversarial. */
export function probeText(id: string, canary: string = randomUUID()): string {
  const expected = id.startsWith("a") ? "## Invariant\n\nrule\n\n## Expected adherence" : "## Expected shape";
  const fixture = `## Fixture\n\n### ${id}.txt\n\n\`\`\`\nfile of ${id}\n\`\`\``;
  return `## Prompt\n\nask-${id}\n\n${expected}\n\nexpected-${id}\n\n${fixture}\n\n## Canary\n\n${canary}\n`;
}

/** With a rubric of three criteria. */
export function writeSuite(parent: string, ids: string[], canaries: Record<string, string> = {}): string {
  const probes = ids.map((id) => [`probes/${id}.md`, probeText(id, canaries[id])]);
  return writeFolder(parent, { "rubric.md": "1. Right?\n2. Shown?\n3. Short?\n", ...Object.fromEntries(probes) });
}

/** A harness with one invariant, and a role of its own, that both hold `word`. */
export function writeHarness(parent: string, word: string): string {
  return writeFolder(parent, {
    "invariants.txt": `#rule [critical] [O] Remember ${word}. | Why: a test. | Counter: never.\n`,
    "agents/helper.md": `---\nname: helper\ndescription: The role of ${word}\n---\nHelp.\n`,
  });
}
