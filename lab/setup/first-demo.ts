// What a new user does first. It runs on the builder, since the lab's own engine is sealed and cannot build the image.
// The demo's box reaches only the demo's simulated servers.
import { join } from "node:path";
import { imageFor } from "../../src/box/control/image-steps.ts";
import { Failure } from "../../src/lib/failure.ts";
import { runProgram } from "../../src/lib/program.ts";
import { withScratchFolder } from "../../src/lib/scratch-folder.ts";
import { CACHE, CHECKOUT, type Lab } from "../layout.ts";
import { labEnvironment } from "../settings.ts";
import { withBuilder } from "./builder.ts";
import { runDocker } from "./engine.ts";

/** Runs `./walledbox demo --yes` in a fresh clone of HEAD, with an empty home, on an engine that has no image. */
export function runFirstDemo({ machine }: Lab): Promise<void> {
  const onOutput = (text: string) => process.stderr.write(text);
  return withBuilder(machine.engine, (builder) =>
    withScratchFolder(CACHE, async (folder) => {
      runDocker(builder, "container", "prune", "--force");
      runDocker(builder, "image", "prune", "--all", "--force");
      const left = runDocker(builder, "images", "--quiet").filter(Boolean);
      if (left.length > 0) throw new Failure(`The builder still has the images ${left.join(", ")}.`);

      const clone = join(folder, "walledbox");
      const env = labEnvironment({ WALLEDBOX_HOME: join(folder, "home"), DOCKER_HOST: builder.host });
      await runProgram("git", ["clone", "--quiet", CHECKOUT, clone], { env });
      await runProgram("./walledbox", ["demo", "--yes"], { cwd: clone, env, onOutput });
      runDocker(builder, "image", "inspect", imageFor([]));
    }),
  );
}
