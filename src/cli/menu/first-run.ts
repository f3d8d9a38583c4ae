import type { Agent } from "../../agents/agent.ts";
import { AGENTS, SIGN_IN_AGENT } from "../../agents/index.ts";
import type { AgentId } from "../../agents/settings.ts";
import { checkedBoxName } from "../../box/cli/choose-box.ts";
import { capIn } from "../../box/cli/new-box-files.ts";
import { boxNameProblem } from "../../box/names.ts";
import { resolveSource, type Source } from "../../box/source.ts";
import { readOwnIdentity } from "../../identity/own-identity.ts";
import { tryParseJson } from "../../lib/lines.ts";
import { mainScript } from "../../lib/package-files.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { runProgram } from "../../lib/program.ts";
import { storedLoginsSchema } from "../../login/protocol.ts";
import { githubRepository } from "../../policy/repository.ts";
import { DEFAULT_PROVIDER } from "../../providers/provider.ts";
import { note, reportError, say } from "../output.ts";
import { runSelf } from "../run-self.ts";
import { choose, type, wants } from "./prompts.ts";

const pathOrAddress = ({ location, folder }: Source) => (folder ? `${location}/${folder}` : location);

async function askForRepository(): Promise<Source> {
  for (let typed = await resolveSource(".").then(pathOrAddress, () => ""); ; ) {
    typed = await type("Which repository? A folder, or an https:// address", typed);
    const source = await resolveSource(typed).catch((error) => void reportError(error));
    if (source) return source;
  }
}

type Named = { name: string; source: string };

/** The repository's own name, unless another project's box has it. */
export async function askForFreeName({ name, location }: Source, boxes: Named[]): Promise<string> {
  const isTaken = (wanted: string) => boxes.some((box) => box.name === wanted && box.source !== location);
  if (!isTaken(name)) return name;
  return type("Another project's box has this repository's name. What should this one be called?", "", (typed) => {
    const problem = isTaken(typed) ? "is taken" : boxNameProblem(typed);
    return problem && `That name ${problem}.`;
  });
}

/** The options for `start`. A no must also outweigh an identity in the owner's defaults. */
async function askForIdentity({ kind, location }: Source): Promise<string[]> {
  const own = await readOwnIdentity(kind === "folder" ? location : "/");
  if (!own) return [];
  const question = `Should the agent commit as ${own.name} <${own.email}>? A trailer will say that an agent wrote each commit.`;
  const { name, email } = (await wants(question)) ? own : { name: "", email: "" };
  return [`--git-name=${name}`, `--git-email=${email}`];
}

/** Runs a command until it succeeds, or the owner gives up on it. */
async function insist(what: string, args: string[]): Promise<boolean> {
  while (!(await runSelf(args))) if (!(await wants(`${what} did not succeed. Try again?`))) return false;
  return true;
}

async function askForAgent() {
  const names = Object.fromEntries(Object.values(AGENTS).map(({ id, name }) => [id, name]));
  return AGENTS[(await choose("Which agent?", names)) as AgentId];
}

const adviceOnOtherProvider = (start: string[]) => `Log in to it, and then create the box:
  walledbox login model --provider NAME
  walledbox ${start.map(shellWord).join(" ")} --provider NAME
NAME is bedrock, foundry, openai, or a name of your own for a gateway or a local server. Add --help to either command for its options.`;

/** In a process of its own, which keeps its steps off the screen. If it fails, a new login will say why. */
async function findStoredLogin(provider: string) {
  note("Looking for a stored login...");
  const printed = await runProgram(process.execPath, [mainScript(), "login", "status", "--json"]).catch(() => "");
  const stored = storedLoginsSchema.safeParse(tryParseJson(String(printed))).data;
  return stored?.providers.find(({ name }) => name === provider)?.kind;
}

async function askForLogin({ id, defaultProvider }: Agent): Promise<string> {
  const stored = await findStoredLogin(defaultProvider);
  const signsIn = id === SIGN_IN_AGENT.id;
  return choose<string>("How does the agent reach the model? The box never sees this login.", {
    ...(stored === "api-key" && { "stored key": `With my stored API key (${defaultProvider})` }),
    ...(stored === "subscription" && signsIn && { "stored subscription": "With my stored subscription" }),
    key: `With ${stored ? "a new" : "an"} API key (${defaultProvider})`,
    ...(signsIn && { subscription: "With my Claude subscription (Anthropic's terms may not allow this)" }),
    other: "Through Bedrock, Foundry, a gateway or a local server",
  });
}

/** Gives the command that puts the new box to work, if the owner wants one now. */
async function askForFirstWork(agentName: string, box: string[]): Promise<string[] | undefined> {
  const work = await choose("The box is ready. What next?", {
    task: "Queue a task",
    checklist: "Queue one task for each item of a Markdown checklist",
    launch: `Open ${agentName}`,
    nothing: "Nothing for now",
  });
  if (work === "task") return ["task", "add", ...box, "--", await type("What is the task?")];
  if (work === "checklist") return ["task", "add", ...box, `--each=${await type("Which Markdown file?")}`];
  return work === "launch" ? ["launch", ...box] : undefined;
}

/** From nothing to a box with its first task. Each step is an ordinary command, which can be run again later. */
export async function firstRun(typedName: string | undefined, boxes: Named[]): Promise<void> {
  say(
    "walledbox runs a coding agent as root, without permission prompts, in a container that is walled off from your machine.",
  );
  const source = await askForRepository();
  const box = ["--box", checkedBoxName(typedName ?? (await askForFreeName(source, boxes)))];

  const agent = await askForAgent();
  const start = ["start", ...box, "--repo", pathOrAddress(source), "--agent", agent.id];
  const login = await askForLogin(agent);
  if (login === "other") return say(adviceOnOtherProvider(start));
  const provider = agent.defaultProvider === DEFAULT_PROVIDER ? [] : ["--provider", agent.defaultProvider];
  const logIn = ["login", "model", ...(login === "subscription" ? ["--subscription"] : provider)];
  if (!login.startsWith("stored") && !(await insist("The login", logIn))) return;
  const repository = githubRepository(source.url ?? "");
  const hasGithub =
    repository !== undefined &&
    (await wants(`May the agent push to ${repository} and open pull requests?`)) &&
    (await insist("The login", ["login", "github", "--repo", repository]));

  const cap = await type(
    'Daily spending cap in US dollars, or "off"',
    login.endsWith("subscription") ? "off" : "50",
    (typed) => (capIn(typed) === undefined ? 'Type a number, or "off".' : undefined),
  );
  const choices = ["--daily-cap", cap, ...(await askForIdentity(source))];
  // `start` offers the kill switch for the desktop.
  if (!(await insist("Making the box", [...start, ...choices]))) return;
  const offer = "Should GitHub alert you if the box stops reporting? This writes a workflow for you to commit.";
  if (hasGithub && (await wants(offer))) await runSelf(["heartbeat", "install", ...box]);
  const work = await askForFirstWork(agent.name, box);
  if (work) await runSelf(work);
  say("Run `walledbox` again to add tasks and review them, or `walledbox dashboard` to do so in a browser.");
}
