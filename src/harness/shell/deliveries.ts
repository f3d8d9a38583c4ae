import { parseShellLine, type ShellCommand, type ShellLine } from "./commands.ts";
import { type GitCall, parseGitCall } from "./git-call.ts";
import { hasOption, optionValues, programName, type ShellWord, splitArguments } from "./words.ts";

/** A push or a new pull request. */
export type Delivery = {
  kind: "push" | "pull request";
  folder: string | undefined;
  /** What it sends, as git revisions. An undefined one cannot be told from the line. */
  revisions: ShellWord[];
  /** An earlier command on the line may change what those revisions mean. */
  followsChange: boolean;
};

export type GitActions = { commits: boolean; deliveries: Delivery[] };
type Context = { home: string; aliasOf(folder: string | undefined, name: string): string | undefined };

const COMMITS = ["commit", "merge", "rebase", "cherry-pick", "revert", "am"];
export const MOVES_REFS = [
  ...COMMITS,
  "pull",
  "reset",
  "checkout",
  "switch",
  "update-ref",
  "symbolic-ref",
  "filter-branch",
];
// An alias cannot take the name of one of git's own commands, so these common ones cost no look-up.
const NEVER_ALIASES = [
  ...MOVES_REFS,
  ..."push add status diff log show branch tag fetch stash restore rm mv grep blame config remote".split(" "),
  ..."rev-parse rev-list ls-files init clone clean apply worktree version merge-base".split(" "),
];
const MAX_ALIAS_DEPTH = 5;

function pushedRevisions(args: ShellWord[]): ShellWord[] | undefined {
  const split = splitArguments(args, ["-o", "--push-option", "--repo", "--receive-pack", "--exec"]);
  if (hasOption(split, "-n", "--dry-run", "-h", "--help")) return undefined;
  if (hasOption(split, "-d", "--delete")) return [];
  if (hasOption(split, "--all", "--branches", "--mirror", "--tags")) return [undefined];
  const refspecs = split.operands.slice(1).filter((word) => word !== "tag");
  if (refspecs.length === 0) return ["HEAD"];
  return refspecs.flatMap((refspec) => {
    if (refspec === undefined || refspec.includes("*") || /^\+?:$/.test(refspec)) return [undefined];
    return refspec.replace(/^\+/, "").split(":")[0] || [];
  });
}

function proposedRevisions({ words }: ShellCommand): ShellWord[] | undefined {
  if (programName(words) !== "gh") return undefined;
  const valued = "-R --repo -H --head -B --base -t --title -b --body -X --method -f --raw-field -F --field --input";
  const split = splitArguments(words.slice(1), valued.split(" "));
  const [noun, verb] = split.operands;
  const branchOf = (head: ShellWord) => head?.split(":").at(-1);
  if (hasOption(split, "--help", "-h")) return undefined;
  if (noun === "pr" && (verb === "create" || verb === "new")) {
    return hasOption(split, "-H", "--head") ? optionValues(split, "-H", "--head").map(branchOf) : ["HEAD"];
  }
  if (noun !== "api") return undefined;
  const fields = optionValues(split, "-f", "--raw-field", "-F", "--field");
  if (fields.some((field) => field?.includes("createPullRequest"))) return [undefined];
  const method =
    optionValues(split, "-X", "--method")[0] ?? (fields.length || hasOption(split, "--input") ? "POST" : "");
  if (method.toUpperCase() !== "POST" || !split.operands.some((word) => /\/pulls\/?$/.test(word ?? "")))
    return undefined;
  return [branchOf(fields.find((field) => field?.startsWith("head="))?.slice("head=".length))];
}

function movesRefs({ subcommand = "", args }: GitCall): boolean {
  const { operands, options } = splitArguments(args, ["-m"]);
  // A new branch at HEAD leaves HEAD's commit as it is.
  const onlyBranches = operands.length === 1 && options.length === 1 && /^-[bc]$/.test(options[0]?.[0] ?? "");
  if (subcommand === "checkout" || subcommand === "switch") return !onlyBranches;
  return MOVES_REFS.includes(subcommand) || (["branch", "tag"].includes(subcommand) && operands.length > 0);
}

function withoutAliases(command: ShellCommand, context: Context, depth = 0): ShellCommand[] {
  const git = parseGitCall(command);
  if (!git?.subcommand || NEVER_ALIASES.includes(git.subcommand) || depth > MAX_ALIAS_DEPTH) return [command];
  const prefix = `alias.${git.subcommand}=`;
  const alias =
    git.settings.findLast((setting) => setting?.startsWith(prefix))?.slice(prefix.length) ??
    context.aliasOf(git.folder, git.subcommand);
  if (!alias) return [command];
  const script = alias.startsWith("!") ? alias.slice(1) : `git ${alias}`;
  const { commands } = parseShellLine(script, { cwd: git.folder ?? "", home: context.home });
  commands.at(-1)?.words.push(...git.args);
  return commands.flatMap((inner) =>
    withoutAliases({ ...inner, folder: inner.folder || undefined }, context, depth + 1),
  );
}

/** What a line commits, pushes and proposes. */
export function findGitActions(line: ShellLine, context: Context): GitActions {
  const actions: GitActions = { commits: false, deliveries: [] };
  let followsChange = false;
  for (const command of line.commands.flatMap((each) => withoutAliases(each, context))) {
    const git = parseGitCall(command);
    const revisions = git ? git.subcommand === "push" && pushedRevisions(git.args) : proposedRevisions(command);
    if (revisions) {
      const { folder } = git ?? command;
      actions.deliveries.push({ kind: git ? "push" : "pull request", folder, revisions, followsChange });
    }
    actions.commits ||= COMMITS.includes(git?.subcommand ?? "");
    followsChange ||= git !== undefined && movesRefs(git);
  }
  return actions;
}
