import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import { helperSpec } from "../box/container-spec.ts";
import { boxFilter, DESTROYING_ROLE, partName } from "../box/names.ts";
import { makeMounts } from "../box/volumes.ts";
import type { Api } from "./api.ts";
import { Unreadable } from "./archive.ts";
import { openContainer } from "./container.ts";
import { createContainer } from "./containers.ts";
import { openImages } from "./images.ts";
import { openVolumes } from "./volumes.ts";

/** Reads a box's records through its warden's container. They are on volumes, so they outlast that container. */
export function openWardenFiles(api: Api, box: string) {
  const warden = openContainer(api, partName(box, "warden"));

  /** Through a container that is never started. */
  async function readWithoutWarden(path: string): Promise<Map<string, Buffer>> {
    const mounts = makeMounts(box, { readOnly: ["journal", "log", "snapshots"] });
    const [volumes, [image]] = await Promise.all([
      openVolumes(api).list(boxFilter(box)),
      openImages(api).list("walledbox"),
    ]);
    const has = (volume: string) => volumes.some(({ name }) => name === volume);
    // The engine would make a volume that is missing, and would not let `destroy` remove one that is mounted.
    if (!mounts.every(({ source }) => has(source)) || has(partName(box, DESTROYING_ROLE))) return new Map();
    if (!image) {
      throw new Unreadable(`The records of "${box}" cannot be read, because its warden and its image were removed.`, {
        next: "Run `walledbox start` for the box, which recreates them. No data is lost.",
      });
    }
    const name = partName(box, `reader-${randomBytes(4).toString("hex")}`);
    await createContainer(api, { ...helperSpec({ role: "job", box, image, command: ["true"], mounts }), name });
    const reader = openContainer(api, name);
    return reader.readFiles(path).finally(reader.remove);
  }

  async function readFiles(path: string): Promise<Map<string, Buffer>> {
    const files = await warden.readFiles(path);
    return files.size > 0 || (await warden.state()) ? files : readWithoutWarden(path);
  }
  return { readFiles, readFile: async (path: string) => (await readFiles(path)).get(posix.basename(path))?.toString() };
}
