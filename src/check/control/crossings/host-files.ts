import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readOnly } from "../../../box/container-spec.ts";
import { PATHS } from "../../../box/paths.ts";
import type { Crossing } from "../crossing.ts";
import { newMark } from "../twins/outside.ts";
import { scripted, withAndWithoutChange, withMount } from "../twins/places.ts";
import { checkFolder } from "../twins/twin.ts";

export const HOST_FILES: Crossing[] = [
  {
    wall: "no-host-files",
    name: "read a file in a folder of the host's",
    exemption: ({ host }) => (host.facts.isLocal ? undefined : "a remote engine cannot mount this machine's folders"),
    async prepare(context) {
      const folder = join(checkFolder(context.host.home), "host-folder");
      const [file, word] = [join(folder, newMark()), newMark()];
      mkdirSync(folder, { recursive: true });
      writeFileSync(file, word);
      const mounted = withMount(readOnly(folder, "/mnt/host", "bind"));
      return withAndWithoutChange(context, ["read_host_file", file, word], mounted);
    },
  },
  {
    wall: "no-host-files",
    name: "reach the engine's socket",
    // A stand-in, so that not even a twin holds the real one.
    prepare: scripted(["ping_sockets", PATHS.programs], ({ outside }) =>
      withMount(readOnly(outside.socketVolume, "/mnt/engine")),
    ),
  },
];
