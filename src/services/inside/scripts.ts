// The files of a service's runit folder. runsv runs each of them in that folder.
import { shellWord } from "../../lib/plain-text.ts";
import { SERVICE_PATHS, SUPERVISOR_PID_FILE } from "../paths.ts";
import type { Service } from "./definition.ts";

/** Holds the id of the service's process group, for as long as any of it may be alive. */
export const GROUP_FILE = "group";

const LOG_BOUNDS = "s1000000\\nn4\\n";

export function scriptsOf({ name, command, user, cwd, env, stopSignal, stopSeconds }: Service): Record<string, string> {
  const words = (list: string[]) => list.map(shellWord).join(" ");
  const variables = Object.entries(env).map(([key, value]) => `${key}=${value}`);
  const logs = `${SERVICE_PATHS.logs}/${name}`;
  const scripts = {
    // What is left when the main process ends, or when its supervisor was killed, would hold the next one's port.
    "end-leftovers": `
read -r group 2>/dev/null <${GROUP_FILE} || exit 0
[ "\${1-}" = signalled ] || kill -s ${stopSignal} -- "-$group" 2>/dev/null
tenths=${stopSeconds * 10}
while kill -s 0 -- "-$group" 2>/dev/null && [ $((tenths -= 1)) -ge 0 ]; do sleep 0.1; done
kill -s KILL -- "-$group" 2>/dev/null
rm -f ${GROUP_FILE}`,
    run: `
exec 2>&1
./end-leftovers
rm -f signalled
echo $$ >${GROUP_FILE}
account=$(getent passwd ${user}) || { echo "walledbox: there is no user ${user}"; exit 1; }
export USER=${user} LOGNAME=${user} HOME="$(echo "$account" | cut -d: -f6)"
cd ${shellWord(cwd)} || exit
exec chpst -P setpriv --reuid ${user} --regid "$(id -g ${user})" --init-groups \\
  env -- ${words(variables)} /bin/sh -c 'exec "$@"' walledbox ${words(command)}`,
    finish: `
if [ "$1" = -1 ]; then echo "walledbox: ended by signal $(($2 & 127))"; else echo "walledbox: ended with code $1"; fi
./end-leftovers $(ls signalled 2>/dev/null)`,
    // In place of runsv's own TERM. The whole group gets it, since a wrapper such as npm may not pass it on.
    "control/t": `
read -r group <${GROUP_FILE} && kill -s ${stopSignal} -- "-$group" && : >signalled`,
    "log/run": `
echo $PPID >../${SUPERVISOR_PID_FILE}
mkdir -p ${logs} && printf '${LOG_BOUNDS}' >${logs}/config
# With nowhere to keep it, the output is dropped: a full pipe would stop the service.
[ -s ${logs}/config ] || exec cat >/dev/null
exec svlogd -tt ${logs}`,
  };
  return Object.fromEntries(Object.entries(scripts).map(([path, text]) => [path, `#!/bin/sh${text}\n`]));
}
