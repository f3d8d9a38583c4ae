import * as z from "zod";
import { Failure } from "../messages/failure.ts";
import { PATHS } from "../walls/paths.ts";
import { output, type Workshop } from "./workshop.ts";

// GitHub as a run sees it: through the box's `gh`, and so through the gate's rules.

const MAX_PAGES = 100;
const FIELDS =
  '{number, title, state, body: (.body // "")[:8000], association: .author_association, labels: [.labels[]? | .name? // .], isPull: (.pull_request != null)}';

const issueSchema = z.object({
  number: z.int(),
  title: z.string(),
  state: z.string(),
  body: z.string(),
  association: z.string().nullable(),
  labels: z.array(z.string()),
  isPull: z.boolean(),
});
export type Issue = z.output<typeof issueSchema>;

function api(shop: Workshop, path: string, filter: string, fields?: object): Promise<string> {
  const args = [`repos/${shop.repository}${path}`, "--jq", filter, ...(fields ? ["--input", "-"] : [])];
  return output(shop, `ask GitHub for ${args[0]}`, {
    script: `${PATHS.bin}/gh api "$@"`,
    args,
    input: fields && JSON.stringify(fields),
  });
}

async function pages<T>(shop: Workshop, path: string, fields: string, schema: z.ZodType<T>): Promise<T[]> {
  const all: T[] = [];
  for (let page = 1; page <= MAX_PAGES; page++) {
    const items = z
      .array(schema)
      .parse(JSON.parse(await api(shop, `${path}&per_page=100&page=${page}`, `map(${fields})`)));
    all.push(...items);
    if (items.length < 100) return all;
  }
  throw new Failure(`${shop.repository} has more than ${MAX_PAGES * 100} entries under ${path}.`);
}

export async function listIssues(shop: Workshop, state: "open" | "all"): Promise<Issue[]> {
  return (await pages(shop, `/issues?state=${state}`, FIELDS, issueSchema)).filter(({ isPull }) => !isPull);
}

export function listPullRequests(shop: Workshop, state: "open" | "all") {
  return pages(
    shop,
    `/pulls?state=${state}`,
    "{number, branch: (.head.ref? // .head)}",
    z.object({ number: z.int(), branch: z.string() }),
  );
}

export async function defaultBranch(shop: Workshop): Promise<string> {
  return (await api(shop, "", ".default_branch")).trim();
}

/** Gives the number of the new issue or pull request. */
export async function openOnGithub(shop: Workshop, kind: "issues" | "pulls", fields: object): Promise<number> {
  return z.int().parse(Number(await api(shop, `/${kind}`, ".number", fields)));
}
