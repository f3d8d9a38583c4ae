// What a new user does first. It runs on the builder, since the lab's own engine is sealed and cannot build the image.
// The demo's box reaches only the demo's simulated servers.
import { join } from "node:path";
import { Failure } from "../../src/lib/failure.ts";
import { runProgram } from "../../src/lib/program.ts";
import { withScratchFolder } from "../../src/lib/scratch-folder.ts";
import type { EngineName } from "../engines/catalog.ts";
import { readExamples } from "../examples/pages.ts";
import { CACHE, CHECKOUT } from "../layout.ts";
import { labEnvironment } from "../settings.ts";
import { withBuilder } from "./builder.ts";
import { runDocker } from "./engine.ts";

/**
 * Runs the README's first command, the demo, in a fresh clone, with an empty home and npm cache, on an engine that has no image.
 * Gives the seconds that it took.
 */
export function runFirstDemo(engine: EngineName, commit = "HEAD"): Promise<number> {
  const onOutput = (text: string) => process.stderr.write(text);
  return withBuilder(engine, (builder) =>
    withScratchFolder(CACHE, async (folder) => {
      const images = () => runDocker(builder, "images", "--format={{.Repository}}");
      runDocker(builder, "container", "prune", "--force");
      runDocker(builder, "image", "prune", "--all", "--force");
      for (const volume of runDocker(builder, "volume", "ls", "--quiet")) runDocker(builder, "volume", "rm", volume);
      const left = images();
      if (left.length > 0) throw new Failure(`The builder still has the images ${left.join(", ")}.`);

      const clone = join(folder, "walledbox");
      const env = labEnvironment({
        WALLEDBOX_HOME: join(folder, "home"),
        DOCKER_HOST: builder.host,
        npm_config_cache: join(folder, "npm"),
      });
      await runProgram("git", ["clone", "--quiet", CHECKOUT, clone], { env });
      await runProgram("git", ["checkout", "--quiet", commit], { cwd: clone, env });
      const beganAtMs = performance.now();
      await runProgram("bash", ["-c", readExamples("README.md")[0]?.text ?? "false"], { cwd: clone, env, onOutput });
      const seconds = (performance.now() - beganAtMs) / 1000;
      if (!images().some((name) => /(^|\/)walledbox$/.test(name))) throw new Failure("The demo used another engine.");
      return seconds;
    }),
  );
}
