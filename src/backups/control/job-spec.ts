import {
  type ContainerSpec,
  helperSpec,
  type Mount,
  nodeInBox,
  readOnly,
  roleCommand,
  writable,
} from "../../box/container-spec.ts";
import { ONE_SHOT_ROLE, PROGRAMS_VOLUME, partName } from "../../box/names.ts";
import { PATHS } from "../../box/paths.ts";
import { DATA_VOLUMES, makeMounts } from "../../box/volumes.ts";
import type { Installed } from "../../policy/installed.ts";
import { BOX_IN_JOB, type JobTask, LAYER_IN_JOB } from "../job-task.ts";

type Volume = (typeof DATA_VOLUMES)[number] | "tmp" | "snapshots" | "mirror" | "journal";
type Access = { role: "backup" | "mirror" | "transfer"; reads?: readonly Volume[]; writes?: readonly Volume[] };

const READS_STORE: Access = { role: "backup", reads: ["snapshots"] };
const WRITES_STORE: Access = { role: "backup", writes: ["snapshots"] };
const PUTS_BACK_WORK: Access = { role: "mirror", reads: ["mirror"], writes: [...DATA_VOLUMES, "tmp"] };

/** No job can write both what the box wrote and a backup of it. */
const ACCESS: Record<JobTask["type"], Access> = {
  "save-volumes": { ...WRITES_STORE, reads: DATA_VOLUMES },
  "compare-layer": { role: "backup" },
  "save-layer": WRITES_STORE,
  "save-image": WRITES_STORE,
  tidy: WRITES_STORE,
  verify: WRITES_STORE,
  catalog: READS_STORE,
  "send-image": READS_STORE,
  "plan-layer": READS_STORE,
  "send-layer": READS_STORE,
  "find-in-volumes": READS_STORE,
  "carry-accounts": { ...READS_STORE, writes: ["var"] },
  "restore-volumes": { ...READS_STORE, writes: DATA_VOLUMES },
  // A worktree may be on any of the volumes.
  mirror: { role: "mirror", reads: [...DATA_VOLUMES, "tmp"], writes: ["mirror"] },
  "read-mirror": { role: "transfer", reads: ["mirror"] },
  "send-lfs": { role: "transfer", reads: ["mirror"] },
  diff: { role: "transfer", reads: ["mirror"] },
  "plan-undo": { role: "mirror", reads: [...DATA_VOLUMES, "tmp", "mirror"] },
  "repair-git": PUTS_BACK_WORK,
  undo: PUTS_BACK_WORK,
  "plan-undo-task": { role: "mirror", reads: ["mirror"] },
  "undo-task": PUTS_BACK_WORK,
  "bring-back-task": PUTS_BACK_WORK,
  "check-branches": { role: "mirror", reads: [...DATA_VOLUMES, "tmp"] },
  "serve-mirror": { role: "transfer", reads: ["mirror"] },
  "send-archive": { role: "transfer", reads: ["snapshots", "mirror", "journal"] },
  "take-archive": { role: "transfer", writes: ["snapshots", "mirror", "journal"] },
};

const TO_READ_ANY_FILE = ["DAC_OVERRIDE"];
const TO_SET_OWNERS = ["CHOWN", "FOWNER", "FSETID", "SETFCAP"];
const MEMORY_BYTES = 2 * 1024 ** 3;

/** `storeOf` is the box whose snapshots are read. */
export function jobSpec(installed: Installed, task: JobTask, storeOf = installed.name): ContainerSpec {
  const { role, reads = [], writes = [] } = ACCESS[task.type];
  const mount = (volume: Volume, isReadOnly: boolean): Mount => ({
    kind: "volume",
    source: partName(volume === "snapshots" && isReadOnly ? storeOf : installed.name, volume),
    target:
      volume === "snapshots" || volume === "mirror" || volume === "journal" ? PATHS[volume] : `${BOX_IN_JOB}/${volume}`,
    isReadOnly,
  });
  const spec = helperSpec({
    role,
    box: installed.name,
    image: installed.image,
    command: roleCommand(installed.programs.walledbox, "job", JSON.stringify(task)),
    env: { WALLEDBOX_ROLE: "job" },
    mounts: [
      readOnly(PROGRAMS_VOLUME, PATHS.programs),
      ...reads.map((volume) => mount(volume, true)),
      ...writes.map((volume) => mount(volume, false)),
      ...("layerFolder" in task && task.layerFolder ? [readOnly(task.layerFolder, LAYER_IN_JOB, "bind")] : []),
    ],
    capabilities: [...TO_READ_ANY_FILE, ...(writes.includes("var") ? TO_SET_OWNERS : [])],
  });
  const job = { ...spec, tmpfs: { "/tmp": "size=1g" }, memoryBytes: MEMORY_BYTES };
  if (task.type !== "compare-layer") return job;
  // The box's image may be anyone's. So this job can write nothing, and runs on the Node that the box is given.
  const mounts = [...makeMounts(installed.name, { readOnly: ["setup"] }), ...job.mounts];
  return { ...job, ...nodeInBox(job.command.slice(1), job.env), image: task.image, cwd: "/", mounts };
}

/** A stand-in for a stopped box's warden. Like the warden, it holds the engine's socket and has no network. */
export function oneShotSpec(installed: Installed, socketPath: string, args: string[]): ContainerSpec {
  return helperSpec({
    role: ONE_SHOT_ROLE,
    box: installed.name,
    image: installed.image,
    command: roleCommand(installed.programs.walledbox, ONE_SHOT_ROLE, ...args),
    env: { WALLEDBOX_ENGINE_SOCKET: socketPath },
    mounts: [
      readOnly(PROGRAMS_VOLUME, PATHS.programs),
      writable(socketPath, PATHS.engineSocket, "bind"),
      ...makeMounts(installed.name, { readOnly: ["setup", "snapshots", "warden-gate"], writable: ["journal"] }),
    ],
    capabilities: TO_READ_ANY_FILE,
  });
}
