import type { Commands } from "../../lib/commands.ts";

export default {
  login: ["Get started", "store a credential where no box can read it", () => import("./login.ts")],
  logout: ["Advanced", "remove a stored credential", () => import("./logout.ts")],
} satisfies Commands;
