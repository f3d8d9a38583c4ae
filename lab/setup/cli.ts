import { join } from "node:path";
import { runProgram } from "../../src/config/program.ts";
import { CHECKOUT } from "../layout.ts";
import { labEnvironment } from "../settings.ts";

/** Runs the checkout's walledbox. All that it says is progress, since standard output is for the `export` lines. */
export async function runCli(variables: Record<string, string>, args: string[], input?: string): Promise<void> {
  await runProgram(join(CHECKOUT, "walledbox"), args, {
    env: labEnvironment(variables),
    input,
    onOutput: (text) => process.stderr.write(text),
    next: "Fix that, then run `scripts/lab up` again.",
  });
}
