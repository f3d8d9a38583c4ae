import { spawn } from "node:child_process";

/** Opens a page if this machine has a desktop. The address is always printed as well, so failing is no loss. */
export function openInBrowser(url: string): void {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY } = process.env;
  const desktopOpener = process.platform === "darwin" ? "open" : (DISPLAY || WAYLAND_DISPLAY) && "xdg-open";
  const opener = BROWSER || desktopOpener;
  if (!opener) return;
  spawn(opener, [url], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
