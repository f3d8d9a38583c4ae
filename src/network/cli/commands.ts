import type { Commands } from "../../lib/commands.ts";

export default {
  net: ["Inspect", "show the hosts a box reached or was refused", () => import("./net.ts")],
  why: ["Inspect", "explain whether a box may reach a host", () => import("./why.ts")],
  open: ["Inspect", "forward a box's port to this machine until Ctrl-C", () => import("./open.ts")],
} satisfies Commands;
