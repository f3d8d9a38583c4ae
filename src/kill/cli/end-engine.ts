import { endContainers } from "../../box/control/end-containers.ts";
import { LABELS } from "../../box/names.ts";
import { connectEngine, type Engine } from "../../engine/client.ts";
import { localSocketPath } from "../../engine/endpoint.ts";
import { START_PODMAN } from "../../engine/podman/endpoint.ts";
import { errorCode, errorMessage } from "../../lib/failure.ts";
import { withTimeout } from "../../lib/wait.ts";
import { PERMIT_ROLE, withdrawRemotePermit } from "../control/remote-permit.ts";
import { forgetAdvice, type KnownEngine } from "./every-engine.ts";

export type Ending = {
  host: string;
  /** "down" is a local engine that is not running: the permit holds when it returns. */
  state: "ended" | "down" | "failed";
  /** Those that were running. */
  boxes: string[];
  problem: string | null;
};

const GIVE_UP_AFTER_MS = 90_000;

async function endBoxes(engine: Engine, isLocal: boolean): Promise<string[]> {
  const endAll = () => endContainers(engine, LABELS.format, (labels) => labels[LABELS.role] !== PERMIT_ROLE);
  // A remote permit takes a container to change, which is slow and may fail, so the boxes do not wait for it.
  const withdrawal = isLocal ? undefined : withdrawRemotePermit(engine);
  withdrawal?.catch(() => {});
  const ended = await endAll();
  if (withdrawal) ended.push(...(await withdrawal.then(endAll)));
  return [...new Set(ended.flatMap((labels) => labels[LABELS.box] ?? []))].sort();
}

function localOutlook(known: KnownEngine): string {
  if (!known.isPodman)
    return "A warden that is still running there stops its own box within seconds. To be sure, stop that engine.";
  return `Podman's containers keep running without its service, so its boxes MAY STILL BE RUNNING. ${START_PODMAN}, and run this again.${forgetAdvice(known)}`;
}

/** Ends all that walledbox runs on one engine. It never throws, and never waits for good. */
export async function endEngine(known: KnownEngine): Promise<Ending> {
  const { host } = known;
  const isLocal = localSocketPath(known) !== undefined;
  const failed = (cause: string): Ending => {
    const advice = isLocal
      ? localOutlook(known)
      : `Its boxes MAY STILL BE RUNNING. Run this again when it answers, or stop its machine.${forgetAdvice(known)}`;
    const problem = `The engine at ${host}: ${cause.replace(/\.$/, "")}. ${advice}`;
    return { host, state: "failed", boxes: [], problem };
  };
  async function end(): Promise<Ending> {
    const engine = await connectEngine(known).catch((error) => {
      if (isLocal && !known.isPodman && ["ENOENT", "ECONNREFUSED"].includes(errorCode(error) ?? "")) return undefined;
      throw error;
    });
    if (!engine) return { host, state: "down", boxes: [], problem: null };
    return { host, state: "ended", boxes: await endBoxes(engine, isLocal), problem: null };
  }
  const ending = end().catch((error) =>
    failed(errorCode(error) === "ABORT_ERR" ? "it does not answer" : errorMessage(error)),
  );
  return withTimeout(GIVE_UP_AFTER_MS, ending, () => failed("it stopped answering"));
}
