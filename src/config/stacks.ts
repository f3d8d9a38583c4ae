import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { decoded } from "./toml-file.ts";

/** Each stack's Debian packages, and the files by which a repository shows that it needs them. */
const STACKS = {
  node: { packages: [], file: /^package\.json$/ },
  python: {
    packages: ["python3-pip", "python3-dev"],
    file: /^(pyproject\.toml|requirements.*\.txt|setup\.py|Pipfile)$/,
  },
  go: { packages: ["golang-go"], file: /^go\.mod$/ },
  rust: { packages: ["cargo", "pkg-config"], file: /^Cargo\.toml$/ },
  java: { packages: ["default-jdk-headless", "maven"], file: /^(pom\.xml|build\.gradle(\.kts)?)$/ },
  postgresql: { packages: ["postgresql"], mention: /\b(postgres(ql)?|psycopg\d?|asyncpg|pgx|lib\/pq)\b|"pg"/i },
  redis: { packages: ["redis-server"], mention: /\b(io)?redis\b/i },
  browser: { packages: ["chromium"], mention: /\b(playwright|puppeteer|selenium|chromedp)\b/i },
} satisfies Record<string, { packages: string[]; file?: RegExp; mention?: RegExp }>;

export type Stack = keyof typeof STACKS;
export const STACK_NAMES = Object.keys(STACKS) as [Stack, ...Stack[]];

/** The files at a repository's top that a guess reads. */
export const MANIFEST =
  /^(package\.json|pyproject\.toml|requirements.*\.txt|setup\.py|Pipfile|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|(docker-)?compose\.ya?ml)$/;
export const MAX_MANIFEST_BYTES = 256 * 1024;

export function guessStacks(manifests: Record<string, string>): Stack[] {
  return STACK_NAMES.filter((name) => {
    const stack = STACKS[name];
    return "file" in stack
      ? Object.keys(manifests).some((file) => stack.file.test(file))
      : Object.values(manifests).some((text) => stack.mention.test(text));
  });
}

export function manifestsIn(checkout: string): Record<string, string> {
  const files = readdirSync(checkout, { withFileTypes: true }).filter(
    (entry) => entry.isFile() && MANIFEST.test(entry.name),
  );
  const read = (path: string) => (statSync(path).size > MAX_MANIFEST_BYTES ? "" : decoded(readFileSync(path)));
  return Object.fromEntries(files.map(({ name }) => [name, read(join(checkout, name))]));
}

export function listPackages({ stacks = [], packages }: { stacks?: Stack[]; packages: string[] }): string[] {
  return [...new Set([...packages, ...stacks.flatMap((name) => STACKS[name].packages)])];
}
