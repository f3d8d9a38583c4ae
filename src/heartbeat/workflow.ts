import { readFileSync } from "node:fs";
import { join } from "node:path";
import { slugify } from "../box/names.ts";
import { packageRoot } from "../lib/package-files.ts";
import { shortHash } from "../lib/short-hash.ts";

export type Watch = { box: string; mention: string; silentHours: number; undeliveredHours: number };

export const isMentionable = (name: string) => /^[a-z\d][\w-]{0,38}$/i.test(name);

/** The box goes in by its slug, since GitHub would evaluate an expression in its name. */
export function heartbeatWorkflow({ box, mention, silentHours, undeliveredHours }: Watch): string {
  if (!isMentionable(mention)) throw new Error("That is not a name on GitHub.");
  const script = readFileSync(join(packageRoot(), "src/heartbeat/watch.cjs"), "utf8");
  const slug = slugify(box);
  // GitHub drops the most runs around the top of the hour.
  const minute = 10 + (Number.parseInt(shortHash(box), 16) % 40);
  return `# Written by \`walledbox heartbeat install\`. It opens an issue when the box falls silent or stops delivering.
# It checks nothing out and uses no action, so no code that the agent wrote runs here.
name: walledbox heartbeat (${slug})

on:
  schedule:
    - cron: "${minute} * * * *"
  workflow_dispatch:

permissions:
  contents: read
  issues: write

concurrency: walledbox-heartbeat-${slug}

jobs:
  watch:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - name: Read the beat, and open or close issues
        shell: node {0}
        env:
          BOX: "${slug}"
          MENTION: "${mention}"
          SILENT_HOURS: "${silentHours}"
          UNDELIVERED_HOURS: "${undeliveredHours}"
          GITHUB_TOKEN: \${{ github.token }}
        run: |
${script.replace(/^(?=.)/gm, " ".repeat(10))}`;
}
