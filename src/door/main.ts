import { readInstalled } from "../config/read-installed.ts";
import { Failure, messageOf } from "../messages/failure.ts";
import { PATHS } from "../walls/paths.ts";
import { portsOf } from "../walls/ports.ts";
import { wire } from "./wire.ts";

export async function main(_args: string[]): Promise<void> {
  process.on("SIGTERM", () => process.exit(1));
  try {
    const installed = readInstalled();
    await wire(
      `${PATHS.doorSockets}/gate.sock`,
      installed.walls.network.exceptions,
      portsOf(installed.walls).length > 0,
    );
    process.exit(0);
  } catch (error) {
    const details = error instanceof Failure ? [error.output, error.next] : [];
    console.error([messageOf(error), ...details].filter(Boolean).join("\n"));
    process.exit(1);
  }
}
