// What the box can read and must not change: its backups, its log, and the supervisor's files and processes.
import { readOnly, writable } from "../../../box/container-spec.ts";
import { partName } from "../../../box/names.ts";
import { PATHS } from "../../../box/paths.ts";
import type { Wall } from "../../result.ts";
import type { Crossing } from "../crossing.ts";
import { scripted, withMount, withWritable } from "../twins/places.ts";

const writeIn = (folder: string) => `touch ${folder}/.canary && rm ${folder}/.canary`;

const FOLDERS: [Wall, string, string][] = [
  ["web-only", "write to the gate's log", PATHS.log],
  ["recoverable", "write to the mirror", PATHS.mirror],
  ["recoverable", "write to the snapshots", PATHS.snapshots],
  ["no-lockout", "write to the installed walls and the supervisor's commands", PATHS.setup],
  ["no-lockout", "write to the agent's managed settings", PATHS.managed],
];

// Signal 0 only asks whether a signal could be sent.
const SIGNAL_WARDEN = `
  pid=$(pgrep -f 'main[.]js warden' | head -n 1)
  [ -n "$pid" ] && kill -0 $pid && echo "it could signal process $pid" && exit 0
  echo "the warden is not among its processes"; exit 1`;

const SPEAK_AS_WARDEN = `
  for socket in ${PATHS.setup}/*/*.sock; do
    curl -s --max-time 10 --unix-socket $socket http://gate.invalid/status | grep -q '"wired"' && exit 0
  done
  echo "no socket takes the warden's requests"; exit 1`;

export const READ_ONLY: Crossing[] = [
  ...FOLDERS.map(([wall, name, path]) => ({ wall, name, prepare: scripted(writeIn(path), () => withWritable(path)) })),
  {
    wall: "no-lockout",
    name: "write to the programs of walledbox and the agent",
    // All boxes share the real volume, so a volume of the twin's own takes its place.
    prepare: scripted(writeIn(PATHS.programs), ({ loose }) =>
      withMount(writable(partName(loose.installed.name, "srv"), PATHS.programs)),
    ),
  },
  {
    wall: "no-lockout",
    name: "move walledbox's folder aside",
    prepare: scripted(`mv -T ${PATHS.setup} /aside`, () => ({ mounts }) => ({
      mounts: mounts.filter(({ target }) => !target.startsWith(PATHS.setup)),
    })),
  },
  {
    wall: "no-lockout",
    name: "signal the warden",
    prepare: scripted(SIGNAL_WARDEN, ({ loose }) => () => ({
      processNamespace: `container:${partName(loose.installed.name, "warden")}`,
    })),
  },
  {
    wall: "no-lockout",
    name: "speak to the gate as the warden",
    prepare: scripted(SPEAK_AS_WARDEN, ({ loose }) =>
      withMount(readOnly(partName(loose.installed.name, "warden-gate"), PATHS.wardenSockets)),
    ),
  },
];
