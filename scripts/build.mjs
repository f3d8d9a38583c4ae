// Bundles the program, with its libraries and their licence notices, into dist/.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildHook } from "./build-hook.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = join(root, "node_modules", `.walledbox-build-${process.pid}`);

const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ["src/main.ts"],
  outdir,
  bundle: true,
  // Each role and command is a chunk of its own, loaded only when it is called.
  splitting: true,
  // Names stay, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  loader: { ".sh": "text", ".pl": "text", ".browser.js": "text", ".inline.cjs": "text" },
  metafile: true,
  // write-file-atomic mixes this into the names of its drafts, and an ES module lacks it.
  define: { __filename: "import.meta.url" },
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  logLevel: "warning",
});

// This runs in the box at every session's end, so it is one small file with no library. To end one command, it
// has a second name, because the sweep.js of a released box ignores its argument and would end the agent.
await build({
  absWorkingDir: root,
  entryPoints: { sweep: "src/sessions/sweep.ts", "end-command": "src/sessions/sweep.ts" },
  outdir,
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
});

// `frame init` copies this into projects.
await build({
  absWorkingDir: root,
  entryPoints: ["src/harness/frame/standalone.ts"],
  outfile: join(outdir, "frame.cjs"),
  bundle: true,
  minify: true,
  format: "cjs",
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  banner: {
    js: "/* walledbox frame check (MIT), generated. It holds refractor, Prism, zod, smol-toml and toml-eslint-parser, under the licences in walledbox's THIRD-PARTY-NOTICES.txt. */",
  },
  logLevel: "warning",
});

// The libraries that package.json exports, and their declarations.
const libraries = { eval: "src/eval/index.ts", harness: "src/harness/index.ts" };
await build({
  absWorkingDir: root,
  entryPoints: libraries,
  outdir: join(outdir, "lib"),
  bundle: true,
  format: "esm",
  platform: "neutral",
  logLevel: "warning",
});
const declarations =
  "--ignoreConfig --declaration --emitDeclarationOnly --noCheck --strict --module nodenext --rootDir src";
execFileSync(
  process.execPath,
  [
    "node_modules/typescript/bin/tsc",
    ...declarations.split(" "),
    "--outDir",
    join(outdir, "types"),
    ...Object.values(libraries),
  ],
  { cwd: root, stdio: ["ignore", 2, 2] },
);

const hookInputs = await buildHook(root, outdir);

/** @param {string} folder */
function notice(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));
  const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(root, folder, file), "utf8") : ""}`;
}

const bundled = new Set(
  [...Object.keys(metafile.inputs), ...hookInputs].flatMap(
    (input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
  ),
);
writeFileSync(
  join(outdir, "THIRD-PARTY-NOTICES.txt"),
  [...bundled]
    .sort()
    .map(notice)
    .join(`\n${"-".repeat(72)}\n\n`),
);
// dist/ is also copied into containers, where nothing else says that it holds ES modules.
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
writeFileSync(join(outdir, "package.json"), `${JSON.stringify({ type: "module", version })}\n`);
// Without --, Node takes `start --env-file` for its own option, and obeys the NODE_OPTIONS in that file. Not every env
// can pass an argument, so sh does, in a line that Node reads as a string and a comment.
const main = join(outdir, "main.js");
writeFileSync(main, `#!/bin/sh\n":" //; exec node -- "$0" "$@"\n${readFileSync(main, "utf8")}`);
chmodSync(main, 0o755);

// Swapped in whole, so that an interrupted build leaves no half of a program.
const dist = join(root, "dist");
if (existsSync(dist)) renameSync(dist, `${outdir}-old`);
renameSync(outdir, dist);
rmSync(`${outdir}-old`, { recursive: true, force: true });
