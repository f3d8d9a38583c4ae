import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { desktopEntry, killScript, windowsCommand } from "./launchers.ts";

function launch(programText: string | undefined) {
  const folder = mkdtempSync(join(tmpdir(), "walledbox it's $HOME "));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [program, permitFile] = [join(folder, "main.js"), join(folder, "run")];
  if (programText) writeFileSync(program, programText);
  writeFileSync(permitFile, "");
  const variables = { PATH: "/usr/bin:/bin", WALLEDBOX_HOME: folder };
  // A function stands in for any walledbox that this machine has installed.
  const script = `walledbox() { return 127; }\n${killScript({ node: process.execPath, program, permitFile, variables })}`;
  const { status, stdout } = spawnSync("/bin/sh", ["-c", script], { env: {}, input: "\n", encoding: "utf8" });
  return { status, stdout, folder, hasPermit: existsSync(permitFile) };
}

test("the launcher passes on the owner's variables, and says that it worked", () => {
  const { status, stdout, folder } = launch("console.log(process.argv[2], process.env.WALLEDBOX_HOME)");
  expect(status).toBe(0);
  expect(stdout).toContain(`kill ${folder}\n\nIT WORKED`);
});

test.each([
  ["fails", "process.exit(1)"],
  ["is gone", undefined],
])("when the program %s, the launcher says so, and has withdrawn the permit", (_how, program) => {
  expect(launch(program)).toMatchObject({ stdout: expect.stringContaining("IT FAILED"), hasPermit: false });
});

test("a path stays one argument on Linux and on Windows", () => {
  expect(desktopEntry('/a b/$x "5%"\\')).toContain(String.raw`Exec=/bin/sh "/a b/\\$x \\"5%%\\"\\\\"`);
  const wsl = { distribution: "Ubuntu-24.04", user: "zoe" };
  expect(windowsCommand("/a & b/5%", wsl)).toContain('wsl.exe -d Ubuntu-24.04 -u zoe --exec /bin/sh "/a & b/5%%"\r\n');
  expect(() => windowsCommand("/a", { ...wsl, distribution: "a & b" })).toThrow("cannot be written");
});
