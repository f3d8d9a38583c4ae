import * as z from "zod";
import { shortened } from "../../lib/plain-text.ts";
import { beatRef, workflowFile } from "../names.ts";
import type { Beat, SendResult, WorkflowState } from "../protocol.ts";

type Answer = { status: number; json: unknown };
/** Calls GitHub's API with the token. */
export type CallGithub = (method: string, path: string, body?: object) => Promise<Answer>;

// GitHub's API makes no commit without a file.
const TREE = [{ path: "README", mode: "100644", type: "blob", content: "The beat is this commit's message.\n" }];

const objectSchema = z.object({ sha: z.string() });
const errorSchema = z.object({ message: z.string() });
const workflowSchema = z.object({ state: z.string() });

function failure({ status, json }: Answer): SendResult {
  if (status === 401) return { outcome: "rejected", problem: "GitHub rejected the token" };
  const message = shortened(errorSchema.safeParse(json).data?.message ?? "", 200);
  return { outcome: "failed", problem: `GitHub answered ${status} ${message}`.trim() };
}

async function workflowState(call: CallGithub, path: string): Promise<WorkflowState> {
  const answer = await call("GET", path).catch(() => undefined);
  const state = answer?.status === 404 ? "deleted" : workflowSchema.safeParse(answer?.json).data?.state;
  if (state === "deleted") return "missing";
  if (state === "active") return "active";
  return state?.startsWith("disabled") ? "disabled" : "unknown";
}

/** Each beat is a commit with no parent, so the ref keeps no history. A ref outside refs/heads/ starts no workflow. */
export async function publishBeat(call: CallGithub, repository: string, box: string, beat: Beat): Promise<SendResult> {
  const base = `/repos/${repository}`;
  const madeTree = await call("POST", `${base}/git/trees`, { tree: TREE });
  const tree = objectSchema.safeParse(madeTree.json).data?.sha;
  if (!tree) return failure(madeTree);
  const madeCommit = await call("POST", `${base}/git/commits`, {
    message: JSON.stringify(beat),
    tree,
    parents: [],
    // With no date, so that GitHub stamps it by its own clock.
    author: { name: "walledbox", email: "heartbeat@walledbox.invalid" },
  });
  const sha = objectSchema.safeParse(madeCommit.json).data?.sha;
  if (!sha) return failure(madeCommit);

  const ref = beatRef(box);
  let moved = await call("PATCH", `${base}/git/${ref}`, { sha, force: true });
  if (moved.status === 404 || moved.status === 422) moved = await call("POST", `${base}/git/refs`, { ref, sha });
  if (moved.status >= 300) return failure(moved);
  return { outcome: "sent", workflow: await workflowState(call, `${base}/actions/workflows/${workflowFile(box)}`) };
}
