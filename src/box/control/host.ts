import type { Home } from "../../config/home.ts";
import type { Engine } from "../../engine/client.ts";
import type { EngineFacts } from "../../engine/facts.ts";

/** Where a launch happens: an engine, and the owner's files. */
export type Host = {
  engine: Engine;
  facts: EngineFacts;
  home: Home;
  /** Whether the owner has agreed to Debian packages being installed on this machine. */
  mayInstall: boolean;
};
