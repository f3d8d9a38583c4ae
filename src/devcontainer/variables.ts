// The ${…} forms of devcontainer.json and of Compose. Neither is ever filled from the owner's own variables.
import { posix } from "node:path";

/** `name` is the checkout's own, and `folder` is the workspace folder in the box. */
type Places = { name: string; folder: string };

export const hasOwnersVariable = (text: string) =>
  /\$\{(localEnv|env\b|containerEnv|localWorkspaceFolder|devcontainerId)/.test(text);

/** Undefined if the text needs something that is not passed on, which is mostly something of the owner's machine. */
export function fillDevcontainer(text: string, { name, folder }: Places): string | undefined {
  const known = new Map([
    ["containerWorkspaceFolder", folder],
    ["containerWorkspaceFolderBasename", posix.basename(folder)],
    ["localWorkspaceFolderBasename", name],
  ]);
  const filled = text.replace(
    /\$\{(?:(?:localEnv|env):[^:{}]*:([^{}]*)|(\w+))\}/g,
    (whole, fallback?: string, key = "") => fallback ?? known.get(key) ?? whole,
  );
  return hasOwnersVariable(filled) ? undefined : filled;
}

/** Fills in the variables that the project itself sets. Those of the image are not known here, and stay as they are. */
export const fillContainerEnv = (text: string, values: Record<string, string>) =>
  text.replace(/\$\{containerEnv:(\w+)(?::[^{}]*)?\}/g, (whole, name: string) =>
    Object.hasOwn(values, name) ? `${values[name]}` : whole,
  );

// A fallback may hold one more level of ${…}.
const COMPOSE_FORM = /\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?:(:?)([-+?])((?:[^{}]|\{[^{}]*\})*))?\})/g;

/** Undefined if the text needs a variable that `values` lacks, and gives no fallback for it. */
export function fillCompose(text: string, values: Map<string, string>): string | undefined {
  let isComplete = true;
  const filled = text.replace(COMPOSE_FORM, (whole, bare, braced, colon, operator, word = "") => {
    if (whole === "$$") return "$";
    const value = values.get(bare ?? braced);
    const isSet = colon ? Boolean(value) : value !== undefined;
    const takesWord = operator === (isSet ? "+" : "-");
    const result = takesWord ? fillCompose(word, values) : operator === "+" ? "" : value;
    isComplete &&= result !== undefined;
    return result ?? "";
  });
  return isComplete ? filled : undefined;
}
