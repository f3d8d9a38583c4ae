import { isAbsolute, resolve } from "node:path";
import { usageFailure } from "../lib/failure.ts";
import { findCheckoutRoot } from "./git.ts";

/** The checkout that the owner `named` with `flag`, or else this one, or else the box's `source`. */
export async function chooseCheckout(named: string | undefined, source: string, flag: string): Promise<string> {
  const folders = named === undefined ? [".", ...(isAbsolute(source) ? [source] : [])] : [named];
  for (const folder of folders) {
    const checkout = await findCheckoutRoot(resolve(folder)).catch(() => undefined);
    if (checkout) return checkout;
  }
  const next = `Run this in your checkout, or name it with ${flag}.`;
  throw usageFailure(`${resolve(named ?? ".")} is not a git checkout.`, next);
}
