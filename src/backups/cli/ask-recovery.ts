import { withBoxLock } from "../../box/cli/box-lock.ts";
import { GoesOn } from "../../box/cli/cut-short.ts";
import { commandFor } from "../../box/cli/open-box.ts";
import { askWarden, WardenGone } from "../../box/control/warden-client.ts";
import { deserializeFailure } from "../../box/step-event.ts";
import { MAX_CONTROL_LINE_BYTES, type WardenReply, wardenReplySchema } from "../../box/warden-protocol.ts";
import { interruption, wasInterrupted } from "../../cli/interruption.ts";
import { showProgress } from "../../cli/progress.ts";
import { requireInstalled } from "../../config/cli/installed-files.ts";
import type { Home } from "../../config/home.ts";
import type { Engine } from "../../engine/client.ts";
import { readStdout } from "../../engine/streams.ts";
import { refuseWhileKilled } from "../../kill/control/permit.ts";
import { readLines, tryParseJson } from "../../lib/lines.ts";
import { oneShotSpec } from "../control/job-spec.ts";
import { RECOVERY, type RecoveryRequest } from "../protocol.ts";

export type Target = { engine: Engine; home: Home; box: { name: string } };
type Progress = (text: string) => void;

const WORK_NAMES: Partial<Record<RecoveryRequest["type"], string>> = {
  snapshot: "snapshot",
  "prepare-export": "preparation of the export",
  restore: "restore",
  rebuild: "rebuild",
  verify: "check",
  undo: "undo",
  "undo-task": "undo",
  "bring-back-task": "undo",
};

async function awaitResult(replies: AsyncIterable<WardenReply | undefined>, progress: Progress): Promise<unknown> {
  for await (const reply of replies) {
    if (reply?.type === "result") return reply.value;
    if (reply?.type === "failure") throw deserializeFailure(reply.failure);
    if (reply?.type === "step") progress(reply.event.detail ?? "");
  }
  throw new WardenGone("The work was cut short.", {
    next: "Run the same command again to continue from where it stopped.",
  });
}

/** Runs a one-off warden through the first socket path that turns out to be this very engine's. */
async function askOneShotWarden(target: Target, request: RecoveryRequest, progress: Progress): Promise<unknown> {
  const [installed, facts] = await Promise.all([
    requireInstalled(target.engine, target.box.name),
    target.engine.facts(),
  ]);
  const failures: unknown[] = [];
  for (const socketPath of facts.socketPaths) {
    let hasBegun = false;
    const onProgress = (text: string) => {
      hasBegun = true;
      if (text) progress(text);
    };
    async function* replies(connection: AsyncIterable<Buffer>) {
      for await (const line of readLines(readStdout(connection), MAX_CONTROL_LINE_BYTES))
        yield wardenReplySchema.safeParse(tryParseJson(line)).data;
    }
    try {
      const spec = oneShotSpec(installed, socketPath, [facts.id, JSON.stringify(request)]);
      return await target.engine.withAttachedJob(spec, (job) => awaitResult(replies(job), onProgress), interruption());
    } catch (error) {
      if (hasBegun || wasInterrupted()) throw error;
      failures.push(error);
    }
  }
  throw failures[0];
}

export const hasWarden = ({ engine, box }: Target) => engine.box(box.name).warden.isRunning();

/** The warden never drops work because its command has gone, so Ctrl-C ends only the waiting. */
async function askRunningWarden({ engine, box }: Target, request: RecoveryRequest, progress: Progress) {
  interruption().throwIfAborted();
  let hasBegun = false;
  try {
    return await awaitResult(askWarden(engine, box.name, RECOVERY, request, interruption()), (text) => {
      hasBegun = true;
      progress(text);
    });
  } catch (error) {
    if (!wasInterrupted()) throw error;
    const work = WORK_NAMES[request.type] ?? "work";
    const fate = hasBegun ? `The ${work} goes on` : `The ${work} may have begun, and if so it goes on`;
    throw new GoesOn(`${fate} in the background.`, { next: `${commandFor(box.name, "status")} shows how it stands.` });
  }
}

/** Has the warden carry out a request, or a one-off warden if the box is stopped. The caller holds the box's lock. */
export async function askRecoveryLocked(target: Target, request: RecoveryRequest, progress?: Progress) {
  refuseWhileKilled(target.home);
  const ask = (await hasWarden(target)) ? askRunningWarden : askOneShotWarden;
  return progress ? ask(target, request, progress) : showProgress((show) => ask(target, request, show));
}

/** For a request that changes nothing in the box. It keeps other commands waiting only if there is no warden. */
export async function askRecovery(target: Target, request: RecoveryRequest): Promise<unknown> {
  refuseWhileKilled(target.home);
  if (await hasWarden(target)) return showProgress((show) => askRunningWarden(target, request, show));
  return withBoxLock(target.home, target.box.name, () => askRecoveryLocked(target, request));
}
