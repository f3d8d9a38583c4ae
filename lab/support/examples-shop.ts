// The project and the box that the manual's examples speak of.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "smol-toml";
import { makeRepository } from "../git.ts";
import { boxNamed } from "./box.ts";
import { ownerShell, type Page, press } from "./examples.ts";
import { lab, scratchFolder } from "./lab.ts";

/** For a command that asks for confirmation. */
export const agreeing = { terminal: press("Yes /", "y") };

/** A checkout in ~/shop, for which `walledbox start` makes the box "shop". */
export function newShop(files: Record<string, string> = {}, env: Record<string, string> = {}) {
  const checkout = makeRepository(join(scratchFolder(), "shop"), { "README.md": "# Shop\n", ...files });
  const [home, box] = [dirname(checkout), boxNamed("shop", env)];
  const identity = "[user]\nname = Ada Lovelace\nemail = ada@example.com\n";
  writeFileSync(join(home, ".gitconfig"), identity);
  return {
    home,
    checkout,
    box,
    /** Has the page's commands typed in the checkout. */
    enter(page: Page, variables: Record<string, string> = {}): void {
      page.shell = ownerShell(checkout, { ...env, ...variables });
      page.rename[env.WALLEDBOX_HOME ?? lab.home] = "/home/you/.config/walledbox";
      page.rename[home] = "/home/you";
    },
    /** Writes walls.toml or box.toml before the box exists. */
    configure(file: string, values: Record<string, unknown>): void {
      mkdirSync(box.folder, { recursive: true });
      writeFileSync(join(box.folder, file), stringify(values));
    },
    /** A test that failed may not have made the box. */
    remove: async () => void (await box.cli(["destroy", "--yes"])),
  };
}
