import { sep } from "node:path";
import { findCheckoutRoot } from "../../checkout/git.ts";
import { agrees, canAsk } from "../../cli/ask.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note } from "../../cli/output.ts";
import { Failure } from "../../lib/failure.ts";
import { plainLine, shellWord } from "../../lib/plain-text.ts";
import { isSameProject } from "../project.ts";

type Box = { name: string; source: string };

/** Names both projects, if `folder` is in a checkout of another project than the box's. */
export async function describeOtherProject(box: Box, folder: string): Promise<string | undefined> {
  if (box.source !== "" && `${folder}${sep}`.startsWith(`${box.source}${sep}`)) return undefined;
  const checkout = await findCheckoutRoot(folder).catch(() => undefined);
  if (!checkout || (await isSameProject(checkout, box))) return undefined;
  const held = box.source || "a repository of its own";
  return plainLine(`You are in ${checkout}, but the only box, "${box.name}", holds another project: ${held}.`);
}

/** For a box that was chosen only because there is no other. Asks before a change if it can, and otherwise warns. */
export async function confirmProject(box: Box, { yes, isReadOnly }: BoxOptions): Promise<void> {
  const mismatch = await describeOtherProject(box, process.cwd());
  if (!mismatch) return;
  const next = `Create a box for this checkout with \`walledbox start --repo .\`, or name that box with --box ${shellWord(box.name)}.`;
  if (yes || isReadOnly || !canAsk()) return note(`Warning: ${mismatch} ${next}`);
  if (!(await agrees(`${mismatch} Use that box?`, false))) throw new Failure("Nothing was done.", { next });
}
