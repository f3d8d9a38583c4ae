// A lab is sealed, so its images are built on a second engine of the same kind that can reach Debian's mirror.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { daemonEndpoint } from "../../src/engine/private/daemon.ts";
import type { EngineName } from "../engines/catalog.ts";
import { CACHE, type Machine } from "../layout.ts";
import { system } from "../programs.ts";
import { backgroundProcess } from "./background.ts";
import { startEngine, stopEngine } from "./engine.ts";
import { withLock } from "./lock.ts";
import { namespacePath } from "./network.ts";

export const BUILDERS = join(CACHE, "builders");
/** Where slirp4netns passes queries on to this machine's resolver. */
const SLIRP_NAMESERVER = "10.0.2.3";

/** Runs `work` on the builder. slirp4netns is its way out, so this machine's own network is not changed. */
export function withBuilder<T>(engine: EngineName, work: (builder: Machine) => Promise<T>): Promise<T> {
  const folder = join(BUILDERS, engine);
  const namespace = `walledbox-lab-builder.${engine}`;
  const builder = { engine, folder, namespace, nameserver: SLIRP_NAMESERVER, host: daemonEndpoint(folder).host };
  const uplink = backgroundProcess(folder, "uplink");
  async function stop(): Promise<void> {
    await stopEngine(builder);
    await uplink.stop();
    if (existsSync(namespacePath(namespace))) system("ip", ["netns", "delete", namespace]);
  }
  return withLock(`the image builder for ${engine}`, async () => {
    await stop();
    try {
      system("ip", ["netns", "add", namespace]);
      const flags = ["--configure", "--mtu=65520", "--disable-host-loopback", "--netns-type=path"];
      await uplink.start(["slirp4netns", ...flags, namespacePath(namespace), "tap0"], {
        isReady: () => system("ip", ["-netns", namespace, "route", "show", "default"]),
      });
      await startEngine(builder);
      return await work(builder);
    } finally {
      await stop();
    }
  });
}
