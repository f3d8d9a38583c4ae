// What `start --agent` changes in a box's files.
import { isDeepStrictEqual } from "node:util";
import { withoutDefaultModel } from "../../config/box-files.ts";
import { type Settings, settingsSchema } from "../../config/settings.ts";
import { setInToml } from "../../config/toml-edit.ts";
import { parseToml, type TomlFile } from "../../config/toml-file.ts";
import { usageFailure } from "../../lib/failure.ts";
import { isTrusted } from "../../policy/profile.ts";
import type { Walls } from "../../policy/schema.ts";
import { DEFAULT_PROVIDER } from "../../providers/provider.ts";
import { chooseAgent } from "../choose.ts";
import type { AgentSettings } from "../settings.ts";
import { unlistedProvider } from "../usable.ts";

const isAllowed = (walls: Walls, provider: string) =>
  provider === DEFAULT_PROVIDER || isTrusted(walls) || (walls.model.providers ?? []).includes(provider);

/** For walls that walledbox is writing for a new box. */
export function allowProvider(walls: Walls, settings: AgentSettings): Walls {
  const { provider } = chooseAgent(settings);
  if (isAllowed(walls, provider)) return walls;
  return { ...walls, model: { ...walls.model, providers: [...(walls.model.providers ?? []), provider] } };
}

/** `start` never loosens walls that are in force, or that the owner wrote. */
export function refuseUnlistedProvider(box: string, settings: AgentSettings, file: TomlFile<Walls>, inForce?: Walls) {
  const { provider } = chooseAgent(settings);
  if (isAllowed(inForce ?? file.value, provider)) return;
  if (inForce) throw unlistedProvider(box, provider, inForce.model.providers ?? []);
  throw usageFailure(
    `${file.path} does not let the box use the provider "${provider}".`,
    `Add "${provider}" to providers under [model] there.`,
  );
}

/** box.toml with those agent settings, and its comments kept. */
export function withAgent(file: TomlFile<Settings>, settings: AgentSettings): TomlFile<Settings> {
  const changed = (["agent", "model", "agents"] as const).filter(
    (key) => !isDeepStrictEqual(file.value[key], settings[key]),
  );
  const text = changed.reduce((toml, key) => setInToml(toml, [key], settings[key] ?? {}), file.text);
  return changed.length > 0 ? withoutDefaultModel(parseToml(file.path, text, settingsSchema)) : file;
}
