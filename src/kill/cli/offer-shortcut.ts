import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { agrees, canAsk } from "../../cli/ask.ts";
import { reportError, say } from "../../cli/output.ts";
import type { Home } from "../../config/home.ts";

/** Asks once, at the first start in a terminal. The box is running by then, so nothing here fails the command. */
export async function offerShortcut(home: Home): Promise<void> {
  const record = join(dirname(home.permit), "shortcut-offered.json");
  if (!canAsk() || existsSync(record)) return;
  try {
    writeFileSync(record, `${JSON.stringify({ format: 1 })}\n`);
    const { findDesktop, installShortcut } = await import("./shortcut.ts");
    const desktop = await findDesktop();
    if (!desktop) return say("`walledbox kill` stops every box at once.");
    if (!(await agrees("Put a kill switch on your desktop? Double-clicking it stops every box.", false)))
      return say("`walledbox kill` does the same, and `walledbox kill --install-shortcut` adds the icon later.");
    const { path, advice } = await installShortcut(home, desktop);
    say(`The shortcut is ${path}. ${advice}`.trim());
  } catch (error) {
    reportError(error);
  }
}
