// Decides which versions of which tools a box needs beyond those that it has.
import { posix } from "node:path";
import satisfies from "semver/functions/satisfies.js";
import minVersion from "semver/ranges/min-version.js";
import validRange from "semver/ranges/valid.js";
import { decodeOwnerText } from "../config/toml-file.ts";
import { Failure } from "../lib/failure.ts";
import { plainLine, shortened } from "../lib/plain-text.ts";
import { TOOL, toolName } from "./settings.ts";
import { type Requirement, VERSION_FILES } from "./version-files.ts";

export type Survey = {
  /** The project's version files. Those of the nearest folder come first. */
  files: { path: string; bytes: Buffer }[];
  /** The versions that the box has without any toolchain, by tool. */
  present: Map<string, string>;
};

/** `from` is the file that asks for it. */
export type Toolchain = { tool: string; version: string; from: string };
export type Plan = { toolchains: Toolchain[]; problems: string[] };
type Sourced = Requirement & { from: string };

const MAX_TOOLCHAINS = 100;
const MAX_REQUIREMENT_LENGTH = 200;
/** The language's makers count these many parts as a release, within which the rest are fixes. */
const RELEASE_PARTS = new Map([["node", 1]]);

export const formatToolchain = ({ tool, version }: Toolchain) => `${tool}@${version}`;

/** The oldest release that a range allows, with its newest fixes. The project is surest to have been tested on it. */
function versionWithin(tool: string, range: string): string | undefined {
  if (range === "*") return "latest";
  const least = minVersion(range);
  if (!least) return undefined;
  // A range with no lower end names no release.
  if (least.major === 0) return undefined;
  const parts = [least.major, least.minor, least.patch];
  for (let kept = RELEASE_PARTS.get(tool) ?? 2; kept < parts.length; kept++) {
    const newest = parts.map((part, index) => (index < kept ? part : 9999));
    if (satisfies(newest.join("."), range)) return parts.slice(0, kept).join(".");
  }
  return parts.join(".");
}

/** The version to install, "system" if there is none to install, or undefined if the requirement makes no sense. */
function resolve(requirement: Requirement, present: string | undefined): string | undefined {
  // First, because what follows takes quadratic time.
  if (("version" in requirement ? requirement.version : requirement.range).length > MAX_REQUIREMENT_LENGTH)
    return undefined;
  if ("version" in requirement) {
    const version = requirement.version.replace(/^v(?=\d)/, "").replace(/(\.[x*])+$/, "");
    if (present && `${present}.`.startsWith(`${version}.`)) return "system";
    return TOOL.exec(`${requirement.tool}@${version}`)?.[2] === version ? version : undefined;
  }
  if (validRange(requirement.range) === null) return undefined;
  return present && satisfies(present, requirement.range)
    ? "system"
    : versionWithin(requirement.tool, requirement.range);
}

function readFile({ path, bytes }: Survey["files"][number], problems: string[]): Sourced[] {
  try {
    const requirements = VERSION_FILES[posix.basename(path)]?.(decodeOwnerText(bytes, path)) ?? [];
    return requirements.map((requirement) => ({ ...requirement, from: path }));
  } catch (error) {
    problems.push(error instanceof Failure ? error.message : `${path} is malformed, so no version was read from it.`);
    return [];
  }
}

/** For each tool, box.toml comes first, then a version that a file pins, and then a range. */
export function planToolchains(tools: string[], { files, present }: Survey): Plan {
  const problems: string[] = [];
  const found = files.flatMap((file) => readFile(file, problems));
  const requirements: Sourced[] = [
    ...tools.map((text) => ({ tool: toolName(text), version: TOOL.exec(text)?.[2] ?? "latest", from: "box.toml" })),
    ...found.filter((requirement) => "version" in requirement),
    ...found.filter((requirement) => "range" in requirement),
  ];
  const chosen = new Map<string, Toolchain>();
  for (const requirement of requirements.slice(0, MAX_TOOLCHAINS)) {
    const tool = toolName(requirement.tool);
    if (chosen.has(tool)) continue;
    const version = resolve(requirement, present.get(tool));
    const asked = shortened(
      `${requirement.tool} ${"version" in requirement ? requirement.version : requirement.range}`,
      100,
    );
    if (version) chosen.set(tool, { tool, version, from: requirement.from });
    else
      problems.push(
        `${requirement.from} asks for "${plainLine(asked)}", which names no version that can be installed.`,
      );
  }
  if (requirements.length > MAX_TOOLCHAINS) problems.push(`Only the first ${MAX_TOOLCHAINS} tools were looked at.`);
  return { toolchains: [...chosen.values()].filter(({ version }) => version !== "system"), problems };
}

/** The npm package of a package manager. npm installs these, so that the box's own registry settings apply. */
export function findNpmPackage({ tool, version }: Toolchain): string | undefined {
  if (tool === "yarn" && Number.parseInt(version, 10) >= 2) return `@yarnpkg/cli-dist@${version}`;
  return ["npm", "pnpm", "yarn", "bun"].includes(tool) ? `${tool}@${version}` : undefined;
}
