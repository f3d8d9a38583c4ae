// The text of the desktop launchers. Each system has its own rules for quoting.
import { Failure } from "../../lib/failure.ts";
import { shellWord } from "../../lib/plain-text.ts";

export type KillCall = { node: string; program: string; permitFile: string; variables: Record<string, string> };

/** A desktop passes on none of the shell's variables, and the Node that installed this may be gone by then. */
export function killScript({ node, program, permitFile, variables }: KillCall): string {
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}\n`);
  return `#!/bin/sh
# Made by \`walledbox kill --install-shortcut\`.
${exports.join("")}rm -f ${shellWord(permitFile)}
if [ -x ${shellWord(node)} ] && [ -f ${shellWord(program)} ]; then ${shellWord(node)} ${shellWord(program)} kill; else walledbox kill; fi
code=$?
if [ $code = 0 ]; then echo; echo "IT WORKED: every box is stopped."; else echo; echo "IT FAILED: a box may still be running. See above."; fi
printf 'Press Enter to close. '
read -r _
exit $code
`;
}

/** For Linux. An argument of Exec is quoted, and then the whole is escaped again as a string. */
export function desktopEntry(script: string): string {
  const quoted = `"${script.replace(/["`$\\]/g, "\\$&")}"`;
  const argument = quoted.replaceAll("\\", "\\\\").replaceAll("%", "%%").replaceAll("\n", "\\n");
  return `[Desktop Entry]
Type=Application
Name=Kill all walledboxes
Comment=Ends every box at once, until walledbox release
Exec=/bin/sh ${argument}
Icon=process-stop
Terminal=true
`;
}

/** For Windows. It also waits when WSL itself fails, so that the reason can be read. */
export function windowsCommand(script: string, wsl: { distribution: string; user: string }): string {
  // wsl.exe takes quotes around these two as part of the name.
  const odd = [wsl.distribution, wsl.user].find((name) => !/^[\w.-]+$/.test(name)) ?? /["\r\n]/.exec(script)?.input;
  if (odd !== undefined) {
    throw new Failure(`"${odd}" cannot be written in a Windows command file.`, {
      next: `Make a Windows shortcut by hand, which runs ${script} through wsl.exe.`,
    });
  }
  return [
    "@echo off",
    "chcp 65001 >nul",
    `wsl.exe -d ${wsl.distribution} -u ${wsl.user} --exec /bin/sh "${script.replaceAll("%", "%%")}"`,
    "if %errorlevel% neq 0 (echo IT FAILED: a box may still be running. & pause)",
    "",
  ].join("\r\n");
}
