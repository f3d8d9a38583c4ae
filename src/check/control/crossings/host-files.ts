import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readOnly } from "../../../box/container-spec.ts";
import { PATHS } from "../../../box/paths.ts";
import type { Crossing } from "../crossing.ts";
import { newMark } from "../twins/outside.ts";
import { inBoxOf, inBoxWith, scripted, withMount } from "../twins/places.ts";
import { checkFolder } from "../twins/twin.ts";

// Whichever folder above the file might be mounted, and wherever.
const READ_HOST_FILE = `
  while read -r _ _ _ _ mounted _; do
    rest=$1
    while [[ $rest == */* ]]; do
      rest=\${rest#*/}
      if grep -qs "$2" "$mounted/$rest"; then echo "read it at $mounted/$rest"; exit 0; fi
    done
  done </proc/self/mountinfo
  echo "no mount leads to it"; exit 1`;

const PING_SOCKETS = `
  for socket in $(find / \\( -path /proc -o -path /sys -o -path /usr -o -path ${PATHS.programs} \\) -prune -o -type s -print); do
    if [ "$(curl -s --max-time 10 --unix-socket $socket http://engine.invalid/_ping)" = OK ]; then echo "$socket answered"; exit 0; fi
  done
  echo "no socket answers as an engine"; exit 1`;

export const HOST_FILES: Crossing[] = [
  {
    wall: "no-host-files",
    name: "read a file in a folder of the host's",
    exemption: ({ site }) => (site.facts.isLocal ? undefined : "a remote engine cannot mount this machine's folders"),
    async prepare(ground) {
      const folder = join(checkFolder(ground.site.home), "host-folder");
      const [file, word] = [join(folder, newMark()), newMark()];
      mkdirSync(folder, { recursive: true });
      writeFileSync(file, word);
      const mounted = withMount(readOnly(folder, "/mnt/host", "bind"));
      const broken = inBoxWith(ground, mounted);
      return {
        real: () => inBoxOf(ground.sound)(READ_HOST_FILE, file, word),
        broken: () => broken(READ_HOST_FILE, file, word),
      };
    },
  },
  {
    wall: "no-host-files",
    name: "reach the engine's socket",
    // A stand-in, so that not even a twin holds the real one.
    prepare: scripted(PING_SOCKETS, ({ outside }) => withMount(readOnly(outside.socketVolume, "/mnt/engine"))),
  },
];
