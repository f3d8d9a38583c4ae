// What each kind of file in a project says about the versions of its tools. All of it comes from the box.
import { parse as parseToml } from "smol-toml";
import * as z from "zod";

/** A `version` is one that mise understands, such as 24, 3.12.1 or lts. A `range` is in npm's notation. */
export type Requirement = { tool: string } & ({ version: string } | { range: string });
type Reader = (text: string) => Requirement[];

const wordsByLine = (text: string) =>
  text
    .split("\n")
    .map((line) => line.replace(/#.*/s, "").trim())
    .filter(Boolean)
    .map((line) => line.split(/\s+/));

const pin = (tool: string, version: string | undefined): Requirement[] => (version ? [{ tool, version }] : []);
const within = (tool: string, range: string | undefined): Requirement[] => (range ? [{ tool, range }] : []);

/** Where a file lists several versions, the first is the default one. */
const plain =
  (tool: string): Reader =>
  (text) =>
    pin(tool, wordsByLine(text)[0]?.[0]);

const nvmrc: Reader = (text) => {
  const word = wordsByLine(text).find(([first]) => !first?.includes("="))?.[0];
  return pin(
    "node",
    word
      ?.toLowerCase()
      .replace(/^(node|stable)$/, "latest")
      .replace("lts/*", "lts"),
  );
};

const toolVersions: Reader = (text) => wordsByLine(text).flatMap(([tool = "", version]) => pin(tool, version));

const miseEntry = z.union([z.string(), z.object({ version: z.string() }).transform(({ version }) => version)]);
const miseSchema = z.object({ tools: z.record(z.string(), z.union([miseEntry, z.array(miseEntry)])).default({}) });
const miseToml: Reader = (text) =>
  Object.entries(miseSchema.parse(parseToml(text)).tools).flatMap(([tool, entry]) => pin(tool, [entry].flat()[0]));

const goMod: Reader = (text) => {
  const wordAfter = (key: string) => wordsByLine(text.replace(/\/\/[^\n]*/g, "")).find(([first]) => first === key)?.[1];
  const least = wordAfter("go");
  const chosen = /^go(\d.*)/.exec(wordAfter("toolchain") ?? "")?.[1];
  return chosen ? pin("go", chosen) : within("go", least && `>=${least.replace(/(rc|beta)\d+$/, "")}`);
};

const rustSchema = z.object({ toolchain: z.object({ channel: z.string().optional() }) });
const rustToolchain: Reader = (text) =>
  text.includes("[") ? pin("rust", rustSchema.parse(parseToml(text)).toolchain.channel) : plain("rust")(text);

const optionalText = z.string().optional().catch(undefined);
const packageSchema = z.object({
  packageManager: optionalText,
  engines: z.object({ node: optionalText }).optional().catch(undefined),
});
const packageJson: Reader = (text) => {
  const { packageManager = "", engines } = packageSchema.parse(JSON.parse(text));
  // What follows the plus is a checksum for Corepack.
  const [, manager = "", version] = /^(npm|pnpm|yarn|bun)@([^+]+)/.exec(packageManager) ?? [];
  return [...within("node", engines?.node), ...pin(manager, version)];
};

/** Python's notation, as npm's. An excluded version is left for the project's installer to refuse. */
const pythonRange = (text: string) =>
  text
    .replace(/!=\s*[\w.*]+/g, "")
    .replace(/~=\s*(\d+\.\d+\.\d+)/g, "~$1")
    .replace(/~=/g, "^")
    .replace(/={2,3}/g, "=")
    .replace(/(\d)(a|b|rc|\.dev)\d+/g, "$1")
    .replaceAll(",", " ")
    .trim();

const poetrySchema = z.object({ poetry: z.object({ dependencies: z.object({ python: optionalText }) }) });
const pyprojectSchema = z.object({
  project: z.object({ "requires-python": optionalText }).optional(),
  tool: poetrySchema.optional().catch(undefined),
});
const pyproject: Reader = (text) => {
  const { project, tool } = pyprojectSchema.parse(parseToml(text));
  return within("python", pythonRange(project?.["requires-python"] ?? tool?.poetry.dependencies.python ?? ""));
};

/** Within one folder, an earlier file outranks a later one. A reader throws if its file is malformed. */
export const VERSION_FILES: Record<string, Reader> = {
  "mise.toml": miseToml,
  ".mise.toml": miseToml,
  ".tool-versions": toolVersions,
  ".nvmrc": nvmrc,
  ".node-version": nvmrc,
  ".python-version": plain("python"),
  "rust-toolchain.toml": rustToolchain,
  "rust-toolchain": rustToolchain,
  "go.mod": goMod,
  "package.json": packageJson,
  "pyproject.toml": pyproject,
  "uv.lock": () => within("uv", "*"),
};
