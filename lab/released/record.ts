// Writes lab/released/fixtures/ from the released program.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { CHECKOUT } from "../layout.ts";
import { buildReleased, RELEASED_FOLDER } from "./build.ts";
import { recordCommands } from "./record-commands.ts";
import { recordConfig } from "./record-config.ts";
import { recordEval } from "./record-eval.ts";
import { recordExports } from "./record-exports.ts";

function save(name: string, text: string): void {
  writeFileSync(join(CHECKOUT, "lab", "released", "fixtures", name), `${text}\n`);
}

/** Loads a released source file with this checkout's commander, since that is the one that a dry run watches. */
async function loadReleased(path: string) {
  const outfile = join(RELEASED_FOLDER, "recording", `${path}.mjs`);
  await build({
    entryPoints: [join(RELEASED_FOLDER, "src", path)],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
    plugins: [
      {
        name: "commander",
        setup: ({ onResolve }) =>
          onResolve({ filter: /^commander$/ }, () => ({ path: import.meta.resolve("commander"), external: true })),
      },
    ],
  });
  return import(outfile);
}

await buildReleased();

const ownerLines = ["--box word status", "exec ls -l", "exec -- ls -l", "completions --after -- eval"];
save("owner-commands.txt", (await recordCommands((await loadReleased("cli/main.ts")).main, ownerLines)).join("\n"));
const boxLines = ["service add word --cwd /srv -- ls -l"];
save("box-commands.txt", (await recordCommands((await loadReleased("inside/main.ts")).main, boxLines)).join("\n"));

const config = {
  "walls.toml": recordConfig((await loadReleased("walls/schema.ts")).wallsSchema),
  "box.toml": recordConfig((await loadReleased("config/settings.ts")).settingsSchema),
  "frame.toml": recordConfig((await loadReleased("harness/frame/settings.ts")).frameSchema),
};
save("config.json", JSON.stringify(config));
save("exports.json", JSON.stringify({ eval: await recordExports("eval"), harness: await recordExports("harness") }));
save("eval.json", JSON.stringify(await recordEval()));
