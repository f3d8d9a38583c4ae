import * as z from "zod";
import { CommandFailure, requireOutput } from "../box/command-output.ts";
import { PATHS } from "../box/paths.ts";
import { type GithubReply, LONGEST_RATE_LIMIT_MS, rateLimitWaitMs } from "../forges/github/rate-limit.ts";
import { doubledMs } from "../lib/backoff.ts";
import { tryParseJson } from "../lib/lines.ts";
import { shortTime } from "../lib/plain-text.ts";
import type { RunContext } from "./environment.ts";

// GitHub as a run sees it: through the box's `gh`, and so through the gate's rules.

type Call<T> = {
  /** Below the repository's own. */
  path: string;
  /** A jq program that makes an object or a list of the reply. */
  filter: string;
  schema: z.ZodType<T>;
  /** Makes it a POST. */
  fields?: object;
  /** The result for each error status that the caller expects. */
  onStatus?: Record<number, T>;
};

/** Six doubling waits of a minute outlast a limit that is counted by the hour. */
const MAX_WAITS = 6;
/** GitHub asks for this much between writes. */
const BEFORE_WRITE_MS = 1000;

/** Reads what `gh api --include` printed. */
function parseReply(text: string): GithubReply {
  const [head = "", body = ""] = text.split(/\n\r?\n(.*)/s, 2);
  const [first = "", ...lines] = head.split(/\r?\n/, 200).map((line) => line.trim());
  const pairs = lines.map((line) => line.split(/: (.*)/s, 2)).map(([name = "", value]) => [name.toLowerCase(), value]);
  return { status: Number(first.split(" ", 2)[1]), headers: Object.fromEntries(pairs), json: tryParseJson(body) };
}

/** One request. It waits out a rate limit, which is safe for a write too: GitHub did not carry that one out. */
export async function callGithub<T>(context: RunContext, call: Call<T>): Promise<T> {
  const { path, filter, schema, fields, onStatus } = call;
  const target = `repos/${context.repository}${path}`;
  const args = [target, "--include", "--jq", filter, ...(fields ? ["--input", "-"] : [])];
  if (fields) await context.wait(BEFORE_WRITE_MS);
  for (let waits = 0; ; waits++) {
    const result = await context.exec([`${PATHS.bin}/gh`, "api", ...args], { input: fields && JSON.stringify(fields) });
    const reply = parseReply(result.stdout);
    const statedMs = rateLimitWaitMs(reply, Date.now());
    if (statedMs === undefined) {
      const expected = onStatus?.[reply.status];
      if (expected !== undefined) return expected;
      requireOutput(`ask GitHub for ${target}`, result);
      const parsed = schema.safeParse(reply.json);
      if (parsed.success) return parsed.data;
      throw new CommandFailure(`GitHub's answer for ${target} cannot be read.`, {
        output: z.prettifyError(parsed.error).slice(0, 2000),
      });
    }
    await waitOutRateLimit(context, statedMs, waits);
  }
}

/** `waits` is how often this request has been held up before. */
export async function waitOutRateLimit(context: Pick<RunContext, "wait">, statedMs: number, waits: number) {
  if (waits === MAX_WAITS) {
    throw new CommandFailure(`GitHub's rate limit still held after ${MAX_WAITS} waits.`, {
      next: "See what else uses this GitHub account's API, and try again later.",
    });
  }
  const waitMs = doubledMs(statedMs, waits, LONGEST_RATE_LIMIT_MS);
  await context.wait(waitMs, `GitHub's rate limit to pass, until ${shortTime(Date.now() + waitMs)} UTC`);
}
