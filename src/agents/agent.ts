import type { SettingProblem } from "../journal/entry.ts";
import type { ModelKind } from "../login/status.ts";
import type { WireFormat } from "../providers/provider.ts";
import type { AgentId } from "./settings.ts";

/** How the agent says that a session ended. `text` is its last words or its error, and `reply` the words alone. */
export type AgentResult = {
  type: "result";
  isError: boolean;
  text: string;
  reply: string;
  /** Present if the session was given an `AnswerFormat`. */
  answer?: unknown;
  apiStatus?: number;
  apiError?: string;
};

/** What an agent says of itself, with no `text` shortened. The box can forge any of it. */
export type AgentEvent =
  | { type: "said"; text: string; isSubagent?: true }
  // `text` is the one argument that says what the call is about, and `input` is all of them, as JSON.
  | { type: "tool"; name: string; text: string; input: string; isSubagent?: true }
  | { type: "tool-result"; isError: boolean; text: string; isSubagent?: true }
  | { type: "notice"; text: string }
  | { type: "harness-error"; text: string }
  | { type: "setting-problem"; problem: SettingProblem }
  | AgentResult;

/** The box chooses the names of its settings, and could otherwise flood the owner. */
export const MAX_SETTING_PROBLEMS = 10;

/** What the user's and the project's settings for the agent did to a session. */
export type SettingFindings = {
  problems: SettingProblem[];
  /** A setting denied a call, removed a tool or stopped the session. */
  isRestricted: boolean;
  /** A hook ended the session before the agent had finished. */
  isStopped: boolean;
  /** Settings that can keep the agent from starting or from reaching the model. */
  suspects: string[];
  /** All settings that the session ran with, if the box listed them. */
  present: string[] | undefined;
};

/**
 * Has a session end with an answer that fits a JSON Schema, and takes away the usual ways to push. With
 * `onlyInstructions`, the agent has no tools, and no system prompt but that one.
 */
export type AnswerFormat = { schema: object; onlyInstructions?: string };

/** How an agent reaches its model. */
export type ModelRoute = {
  provider: string;
  format: WireFormat;
  /** In the gate. A path that begins with /v1 follows. */
  baseUrl: string;
  model: string;
  /** The kind of login that the gate holds for the provider. */
  login: ModelKind | undefined;
};

export type SessionOptions = {
  route: ModelRoute;
  /** Whether the agent goes past the gate with a login of its own, as it does in a trusted box. */
  isNative: boolean;
  /** Variables that the project's settings must not be able to change. */
  variables: Record<string, string>;
  /** An empty home folder. With one, the agent reads no setting, hook or instruction that the box wrote. */
  repairHome?: string;
  /** For the agent's own temporary files. It does not exist yet, and is removed after the session. */
  tempFolder: string;
  answerFormat?: AnswerFormat;
};

/** A harness that is switched on: its files by relative path, and the folder of the box that they go in. */
export type HarnessBundle = { folder: string; files: Record<string, string>; memoryFolder: string };

export type SetupFile = { path: string; content: string; mode?: number };
export type AgentCommand = { command: string[]; env: Record<string, string> };

export type Architecture = "amd64" | "arm64";

export type Setup = {
  isNative: boolean;
  harness: HarnessBundle | undefined;
  /** Where its package is unpacked. That may not have happened yet, since an agent is fetched on first use. */
  programFolder: string;
  /** What box.toml gives it, for a start without `environment`, as by `exec`. The gate was not asked about it. */
  route?: ModelRoute;
};

/** A sign-in to a subscription. On a terminal, it prints an address, takes a code and prints a token. */
export type SignIn = {
  args: string[];
  env: Record<string, string>;
  /** What its output so far holds. `masked` is that output with no token in it. */
  read(output: string): { url?: string; token?: string; error?: string; masked: string };
};

/** A coding agent that runs in a box. All that differs between agents is behind this. */
export type Agent = {
  /** Its name in box.toml, and its command in the box. */
  id: AgentId;
  /** As it is called in messages. */
  name: string;

  /** The version that boxes run unless box.toml names another, and the checksums of its packages. */
  version: string;
  sha512: Record<Architecture, string>;
  /** The npm package whose `latest` tag gives the newest version. */
  mainPackage: string;
  /** The makers' npm package that holds a version's program. */
  platformPackage(architecture: Architecture, version: string): { name: string; version: string };
  /** The program's path in that package. */
  executable(architecture: Architecture): string;

  /** The wire formats that it speaks, the preferred one first. */
  formats: [WireFormat, ...WireFormat[]];
  defaultProvider: string;
  /** By provider. At any other, the owner must name a model. */
  defaultModels: Record<string, string>;
  /** By provider: a cheaper model, for research, critics and judges. Without one, they use the usual model. */
  smallerModels?: Record<string, string>;
  /** Only an agent that has this may use a subscription. */
  signIn?: SignIn;

  /** Its command in `PATHS.bin`, its settings and the harness's hooks. Every box has them for every agent. */
  setupFiles(setup: Setup): SetupFile[];
  /** The files that it reads as it starts, where a repair looks first. */
  startupFiles: string[];
  /** It reads each Markdown file in this folder as it starts, in every project. */
  notesFolder: string;
  /** What its command needs in any shell of the box, to reach that model. No two agents use the same variable. */
  environment(route: ModelRoute): Record<string, string>;
  /** The name of its tmux session, if that is not its id. */
  terminalSession?: string;
  interactiveCommand(route: ModelRoute): string[];

  /** An unattended session, which takes its prompt on standard input. It also gets `environment`. */
  sessionCommand(options: SessionOptions): AgentCommand;
  /** Turns the lines that one session prints into events. A line that is not understood gives none. */
  readSession(
    onEvent: (event: AgentEvent) => void,
    options: Pick<SessionOptions, "answerFormat">,
  ): {
    take(line: string): void;
    /** The output has ended. An agent with no closing event gives its result here. */
    finish(hasStalled: boolean): SettingFindings;
  };
};
