import { copyFileSync, mkdirSync, readdirSync, renameSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/**
 * Bundles the hook into `outdir`, for boxes, and into plugin/dist. Gives the files that it bundled.
 * @param {string} root
 * @param {string} outdir
 */
export async function buildHook(root, outdir) {
  const staged = join(outdir, "plugin");
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: { hook: "src/harness/hook/main.ts", local: "src/harness/local.ts" },
    outdir: staged,
    bundle: true,
    // Node starts a CommonJS file sooner than a module.
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    platform: "node",
    target: "node20.19",
    mainFields: ["module", "main"],
    minify: true,
    metafile: true,
    logLevel: "warning",
  });
  copyFileSync(join(staged, "hook.cjs"), join(outdir, "hook.cjs"));
  // Claude Code may copy a plugin's folder when it installs it, so the plugin holds all that it runs.
  mkdirSync(join(root, "plugin/dist"), { recursive: true });
  for (const name of readdirSync(staged)) renameSync(join(staged, name), join(root, "plugin/dist", name));
  rmdirSync(staged);
  return Object.keys(metafile.inputs);
}
