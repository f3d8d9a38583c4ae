import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, renameSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/**
 * Bundles the hook into `outdir`, for boxes, and into plugin/dist. Gives the files that it bundled.
 * @param {string} root
 * @param {string} outdir
 */
export async function buildHook(root, outdir) {
  const staged = join(outdir, "plugin");
  /** @satisfies {import("esbuild").BuildOptions} */
  const options = {
    absWorkingDir: root,
    outdir: staged,
    bundle: true,
    // Node starts a CommonJS file sooner than a module.
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    platform: "node",
    target: "node20.19",
    mainFields: ["module", "main"],
    // A script that is run from cached code cannot call import().
    supported: { "dynamic-import": false },
    minify: true,
    logLevel: "warning",
  };
  const entryPoints = { "hook-body": "src/harness/hook/main.ts", local: "src/harness/local.ts" };
  const { metafile } = await build({ ...options, entryPoints, metafile: true });
  const digest = createHash("sha256")
    .update(readFileSync(join(staged, "hook-body.cjs")))
    .digest("hex")
    .slice(0, 12);
  await build({
    ...options,
    entryPoints: { hook: "src/harness/hook/start.ts" },
    define: { HOOK_DIGEST: JSON.stringify(digest) },
  });
  for (const name of ["hook.cjs", "hook-body.cjs"]) copyFileSync(join(staged, name), join(outdir, name));
  // Claude Code may copy a plugin's folder when it installs it, so the plugin holds all that it runs.
  mkdirSync(join(root, "plugin/dist"), { recursive: true });
  for (const name of readdirSync(staged)) renameSync(join(staged, name), join(root, "plugin/dist", name));
  rmdirSync(staged);
  return Object.keys(metafile.inputs);
}
