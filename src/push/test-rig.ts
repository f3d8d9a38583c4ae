// A real push from a checkout into the copy that a box would have of it.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { copyCheckout, sh } from "../checkout/test-rig.ts";
import { runProgram } from "../lib/program.ts";
import { chooseBranches } from "./branches.ts";
import { placeBranch } from "./place.ts";
import type { RunInBox } from "./protocol.ts";
import { sendBranches } from "./send-branches.ts";

type Options = { from?: string; isSessionRunning?: boolean; around?: (inBox: RunInBox) => RunInBox };

export async function openBoxOf(script: string) {
  const made = await copyCheckout(script);
  const { home, copy } = made;
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_ALLOW_PROTOCOL: "none" };
  const runScript: RunInBox = (text, args, input) =>
    runProgram("sh", ["-euc", text, "push", ...args], { cwd: copy, env, input }).then(String);

  /** Throws if that changes anything in the owner's home. */
  async function push(names: string[] = [], { from, isSessionRunning = false, around }: Options = {}) {
    const checkout = from ? join(home, from) : made.checkout;
    const inBox = around?.(runScript) ?? runScript;
    const fingerprint = () => sh(home, "find . -printf '%p %s %T@\\n'");
    const before = fingerprint();
    const warnings: string[] = [];
    const scratch = mkdtempSync(join(home, "../scratch-"));
    const sending = { inBox, scratch, onProgress() {}, onWarning: (text: string) => void warnings.push(text) };
    const branches = await chooseBranches(checkout, names);
    const sent = await sendBranches(sending, {
      checkout,
      branches,
      mustMatch: { name: "shop", source: made.checkout },
    });
    const placed = [];
    for (const branch of branches) placed.push(await placeBranch(inBox, branch, isSessionRunning));
    if (fingerprint() !== before) throw new Error("The push wrote to the owner's files.");
    return { ...placed[0], placed, sent, warnings };
  }
  return { ...made, push };
}
