// GitHub as the warden sees it: through the gate, and never through the box, whose root could forge any answer.
import { setTimeout as sleep } from "node:timers/promises";
import { PATHS } from "../../../box/paths.ts";
import { isMarked } from "../../../forges/github/write.ts";
import type { Method } from "../../../lib/rpc.ts";
import { callGate } from "../../../network/gate-client.ts";
import { GithubFailure } from "../failure.ts";
import { CAN_WRITE, GITHUB_SOCKET, type GithubCall, READ_THREAD } from "../protocol.ts";
import type { Actor, Written } from "../thread.ts";

// It waits longer than the gate does.
const CONNECTION = { socketPath: `${PATHS.wardenSockets}/${GITHUB_SOCKET}`, timeoutMs: 45_000 };
/** GitHub asks for this much between writes. */
const BETWEEN_WRITES_MS = 1000;
const MAX_PAGES = 50;

export type CallGate = <Request, Result>(method: Method<Request, Result>, request: Request) => Promise<Result>;
export type Github = ReturnType<typeof connectGithub>;

/** For one sync, since it remembers who has write access. Every failure is a `GithubFailure`. */
export function connectGithub(
  call: CallGate = (method, request) => callGate(CONNECTION, method, request),
  betweenWritesMs = BETWEEN_WRITES_MS,
) {
  const writers = new Map<string, boolean>();

  async function askWithTime<Request, Value>(method: GithubCall<Request, Value>, request: NoInfer<Request>) {
    const result = await call(method, request).catch(() => {
      throw new GithubFailure({ kind: "failed", text: "The gate did not answer." });
    });
    if ("problem" in result) throw new GithubFailure(result.problem);
    return result;
  }

  async function ask<Request, Value>(method: GithubCall<Request, Value>, request: NoInfer<Request>): Promise<Value> {
    return (await askWithTime(method, request)).value;
  }

  /** A person with write access. A bot never counts, since the box's code can run in a workflow. */
  async function isWriter(actor: Actor): Promise<boolean> {
    if (actor?.__typename !== "User") return false;
    const { login } = actor;
    if (!writers.has(login)) writers.set(login, await ask(CAN_WRITE, { login }));
    return writers.get(login) === true;
  }

  return {
    ask,
    askWithTime,
    isWriter,
    async write<Request, Value>(method: GithubCall<Request, Value>, request: NoInfer<Request>): Promise<Value> {
      await sleep(betweenWritesMs);
      return ask(method, request);
    },
    /** Whether a text is all the words of people with write access. */
    async isFromWriter({ body, author, editor, lastEditedAt }: Written): Promise<boolean> {
      return !isMarked(body) && (await isWriter(author)) && (lastEditedAt === null || (await isWriter(editor)));
    },
    /** With every comment since `from`, and every review, since one may be submitted long after it was begun. */
    async readThread(number: number, from?: string) {
      const { value, time } = await askWithTime(READ_THREAD, { number });
      if (!value) return undefined;
      const { comments } = value.thread;
      const reviews = "reviews" in value.thread ? value.thread.reviews : undefined;
      const cursorOf = ({ pageInfo }: typeof comments) =>
        (pageInfo.hasPreviousPage && pageInfo.startCursor) || undefined;
      for (let page = 1; from !== undefined && page < MAX_PAGES; page++) {
        const mayHaveMore = Date.parse(comments.nodes[0]?.createdAt ?? "") >= Date.parse(from);
        const commentsBefore = mayHaveMore ? cursorOf(comments) : undefined;
        const reviewsBefore = reviews && cursorOf(reviews);
        if (!commentsBefore && !reviewsBefore) break;
        const earlier = (await ask(READ_THREAD, { number, commentsBefore, reviewsBefore }))?.thread;
        if (earlier && commentsBefore) prepend(comments, earlier.comments);
        if (earlier && reviews && reviewsBefore && "reviews" in earlier) prepend(reviews, earlier.reviews);
      }
      return { ...value, time };
    },
  };
}

function prepend<Page extends { nodes: unknown[]; pageInfo: unknown }>(page: Page, earlier: Page): void {
  page.nodes.unshift(...earlier.nodes);
  page.pageInfo = earlier.pageInfo;
}
