import type { Commands } from "../../lib/commands.ts";

export default {
  secret: ["Advanced", "give the box a token for one host, or a secret variable", () => import("./secret.ts")],
} satisfies Commands;
