import { PATHS } from "../box/paths.ts";
import { readInstalled } from "../config/read-installed.ts";
import { errorMessage, Failure } from "../lib/failure.ts";
import { listPorts } from "../policy/ports.ts";
import { wire } from "./wire.ts";

export async function main(): Promise<void> {
  process.on("SIGTERM", () => process.exit(1));
  try {
    const { walls } = readInstalled();
    await wire(`${PATHS.doorSockets}/gate.sock`, walls.network.exceptions, listPorts(walls).length > 0);
    process.exit(0);
  } catch (error) {
    const details = error instanceof Failure ? [error.output, error.next] : [];
    console.error([errorMessage(error), ...details].filter(Boolean).join("\n"));
    process.exit(1);
  }
}
