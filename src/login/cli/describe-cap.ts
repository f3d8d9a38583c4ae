import { dailyCapUsd, type ModelWalls } from "../../policy/model.ts";
import type { ModelKind } from "../status.ts";

/** The last line of `login model`. */
export function describeCap(walls: ModelWalls, login: ModelKind): string {
  const cap = dailyCapUsd(walls, login === "subscription");
  return `Daily spending cap: ${cap === null ? "none" : `$${cap}`} (model.daily_cap_usd in each box's walls.toml).`;
}
