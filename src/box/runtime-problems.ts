// What a runtime must do for a box to work under it and keep its files, and how to fix one that does not.
import { Failure } from "../lib/failure.ts";
import { namesGvisor } from "../policy/runtime.ts";

const NEEDS = {
  network: "it has a network stack of its own, so the box could not reach the gate",
  sockets: "it cannot connect to a Unix socket on a volume, so the agent could not reach the gate",
  layer:
    "it keeps the files outside the volumes to itself, so no snapshot would hold them, and each stop would lose them",
  writes: "it keeps what is written to a volume to itself, so no backup would hold it",
  readOnly: "it lets the box write to read-only volumes, which hold the backups and the programs that the warden runs",
  reads: "it caches the volumes, so the box would not see an undo or a message",
};

/** `works` has a key of NEEDS for each that was seen to work. */
export type Trial = { works: string[]; isMachinesKernel: boolean };

export const SET_UP_RUNTIME =
  'For gVisor, the runtime\'s "path" in the engine\'s daemon.json must lead to runsc, and its "runtimeArgs" must be ' +
  '["--network=host", "--host-uds=open", "--overlay2=none", "--directfs=false"]. Restart the engine after a change, and try again. ' +
  "See docs/gvisor.md.";

export function judgeTrial(runtime: string, { works, isMachinesKernel }: Trial): Failure | undefined {
  const problems = Object.entries(NEEDS).flatMap(([need, problem]) => (works.includes(need) ? [] : problem));
  if (isMachinesKernel && namesGvisor(runtime))
    problems.push("it is not gVisor, since the machine's own kernel answers");
  if (problems.length === 0) return undefined;
  return new Failure(`The runtime "${runtime}" cannot run a box: ${problems.join("; ")}.`, { next: SET_UP_RUNTIME });
}

/** Refuses a runtime that the engine lacks. `runtimes` is undefined if the engine lets no client choose one. */
export function refuseMissingRuntime(runtime: string | undefined, runtimes: string[] | undefined): void {
  if (runtime === undefined || runtimes?.includes(runtime)) return;
  if (!runtimes) {
    throw new Failure(`Podman's API ignores the choice of a runtime, so the box would not run under "${runtime}".`, {
      next: "Use Docker, or remove `runtime` from walls.toml.",
    });
  }
  throw new Failure(`This engine has no runtime "${runtime}". It has: ${runtimes.join(", ")}.`, {
    next: "Install it as docs/gvisor.md describes, or change `runtime` in walls.toml.",
  });
}
