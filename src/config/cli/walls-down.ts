import { listBoxes } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import type { Installed } from "../../policy/installed.ts";
import { CAP_WALLS } from "../../policy/limits.ts";
import { DOWN_WHEN_TRUSTED, isTrusted } from "../../policy/profile.ts";

/** The walls that a box goes without: by its own settings, or because another box on its engine is trusted. */
export async function listWallsDown(engine: Engine, installed: Installed | undefined) {
  const waived = installed?.walls.limits.waive.map((cap) => CAP_WALLS[cap]) ?? [];
  const own = installed && isTrusted(installed.walls) ? DOWN_WHEN_TRUSTED : [];
  const holders = (await listBoxes(engine)).filter((box) => box.isTrusted).map(({ name }) => `"${name}"`);
  const others = holders.filter((name) => name !== `"${installed?.name}"`);
  return {
    names: [...waived, ...own, ...others.map((name) => `every wall, to the trusted box ${name}`)],
    words: [
      waived.length > 0 ? `${waived.join(", ")} (waived in walls.toml)` : "",
      own.length > 0 ? `${own.join(", ")} (the box is trusted)` : "",
      holders.length > 0
        ? `any wall can be undone from ${holders.join(", ")}, which is trusted and so controls the container engine`
        : "",
    ].filter(Boolean),
  };
}
