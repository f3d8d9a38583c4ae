import type { Commands } from "../../lib/commands.ts";

export default {
  doctor: ["Get started", "diagnose problems and suggest fixes", () => import("./doctor.ts")],
} satisfies Commands;
