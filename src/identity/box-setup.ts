// The name that commits in the box carry, and the trailer that says who wrote them. Neither is a wall.
import { PATHS } from "../box/paths.ts";
import { configText } from "../checkout/config.ts";
import { shellWord } from "../lib/plain-text.ts";
import gitScript from "./git.sh?raw";
import hookScript from "./hook.sh?raw";
import { hasIdentity, type Identity } from "./settings.ts";

const AGENT: Identity = { name: "walledbox agent", email: "agent@walledbox.invalid" };
export const TRAILER = `Written-by: ${AGENT.name} <${AGENT.email}>`;

const USUAL_HOOKS = [
  ...["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-merge-commit", "post-merge"],
  ...["pre-rebase", "post-rewrite", "post-checkout", "pre-push", "pre-auto-gc"],
  ...["applypatch-msg", "pre-applypatch", "post-applypatch", "sendemail-validate"],
];
/** The folders that git.sh chooses between. `all` has every hook that git runs in the repository where it was called. */
const HOOKS = { usual: USUAL_HOOKS, all: [...USUAL_HOOKS, "reference-transaction", "post-index-change"] };

/** For the box's system gitconfig. The agent can set another name, as anyone can. */
export function identityConfig({ name, email }: Identity): string {
  return configText([
    ["user.name", name || AGENT.name],
    ["user.email", email || AGENT.email],
  ]);
}

function script(text: string, variables: Record<string, string>) {
  const assignments = Object.entries(variables).map(([name, value]) => `WALLEDBOX_${name}=${shellWord(value)}`);
  return { content: ["#!/bin/sh", ...assignments, text].join("\n"), mode: 0o755 };
}

type Places = Record<"gitWrapper" | "gitHooks" | "workspace", string>;

export function trailerFiles(identity: Identity, { gitWrapper, gitHooks, workspace }: Places = PATHS) {
  // Set-up files are replaced and never deleted. A search of PATH passes over a link that leads nowhere.
  if (!hasIdentity(identity)) return [{ path: gitWrapper, linkTo: "unused" }];
  const variables = { HOOKS: gitHooks, WORKSPACE: workspace, EMAIL: identity.email || AGENT.email, TRAILER };
  return [
    { path: `${gitHooks}/any`, ...script(hookScript, variables) },
    ...Object.entries(HOOKS).flatMap(([folder, names]) =>
      names.map((name) => ({ path: `${gitHooks}/${folder}/${name}`, linkTo: "../any" })),
    ),
    { path: gitWrapper, ...script(gitScript, { HOOKS: gitHooks }) },
  ];
}
