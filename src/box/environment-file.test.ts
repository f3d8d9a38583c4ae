import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { makeHome } from "../checkout/test-rig.ts";
import { environmentFile } from "./environment-file.ts";
import { BOX_PATH } from "./paths.ts";

/** Runs `line` in the environment of a home that `script` has filled. */
function enter(script: string, { line = 'echo "$PATH"', imagePath = "", seconds = "60", shell = "sh" } = {}) {
  const home = makeHome(`mkdir profiles; ${script}`);
  const places = {
    seconds,
    self: `${home}/self`,
    profiles: `${home}/profiles`,
    git: `${home}/wrapper/git`,
    toolchains: `${home}/active.sh`,
    secrets: `${home}/secrets.sh`,
  };
  writeFileSync(places.self, environmentFile(imagePath, places));
  const options = { env: { HOME: home, PATH: "/usr/bin:/bin" }, input: "typed\n", encoding: "utf8" } as const;
  const output = execFileSync(shell, ["-euc", `exec 2>&1; . ~/self; ${line}`], options);
  return { home, output: output.trim().replaceAll(home, "~") };
}

const adding = (file: string, before = "", after = "") =>
  `printf '%s\\n' '${before}' 'export PATH="$HOME/my bin:$PATH"' '${after}' >${file}`;

test.each(["sh", "bash"])("with no start-up file, PATH is the box's own (%s)", (shell) => {
  expect(enter("", { shell }).output).toBe(BOX_PATH);
});

test("the image's folders come first, in the image's order", () => {
  expect(enter("", { imagePath: "/opt/it's/bin:/bin::/opt/last" }).output).toBe(
    "/opt/it's/bin:/bin:/opt/last:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/walledbox/bin",
  );
});

test.each([
  ["~/.bashrc", adding(".bashrc")],
  ["~/.profile", adding(".profile")],
  ["~/.bash_profile, which hides ~/.profile", `${adding(".bash_profile")}; echo PATH=/other >.profile`],
  ["/etc/profile.d", adding("profiles/go.sh")],
  ["a file for interactive shells only", adding(".bashrc", "case $- in *i*) ;; *) return ;; esac")],
  ["a file that talks and asks", adding(".bashrc", "echo hello; echo oh >&2; read answer")],
  ["a file that exits", adding(".bashrc", "", "exit 3")],
  ["a file that sets a trap", adding(".bashrc", "trap : EXIT")],
  ["a file with a mistake", adding(".bashrc", "", "if then")],
])("a folder is added by %s, and the command's input and output are its own", (_, script) => {
  expect(enter(script, { line: 'echo "$PATH"; cat' }).output).toBe(`~/my bin:${BOX_PATH}\ntyped`);
});

test("a file that replaces PATH cannot take the box's own folders away", () => {
  expect(enter("echo PATH=/only >.bashrc").output).toBe(`/only:${BOX_PATH}`);
});

test("toolchains come before the image's programs, even after a file that replaces PATH", () => {
  const script = "echo 'export GOROOT=/go; walledbox_tools=/go/bin:/node/bin:' >active.sh; echo PATH=/usr/bin >.bashrc";
  const { output } = enter(script, { line: 'echo "$GOROOT $PATH"', imagePath: "/opt/bin" });
  expect(output).toMatch(/^\/go \/go\/bin:\/node\/bin:\/usr\/bin:\/opt\/bin:/);
});

test("a file that never ends is left out", () => {
  expect(enter(adding(".bashrc", "", "while :; do :; done"), { seconds: "0.2" }).output).toBe(BOX_PATH);
});

test("a PATH that no program could be started with is left out", () => {
  const script = "echo 'PATH=$(seq -s : 40000):$PATH' >.bashrc";
  expect(enter(script, { line: "printenv PATH" }).output).toBe(BOX_PATH);
});

test("a repair's login shells read none of the box's files", () => {
  const line = "echo 'exit 3' >~/active.sh; WALLEDBOX_REPAIR=1; . ~/self; echo alive";
  expect(enter("", { line }).output).toBe("alive");
});

test("a program that a file leaves running is not waited for", () => {
  const { home, output } = enter(adding(".bashrc", "tail -f /dev/null & echo $! >~/pid"));
  onTestFinished(() => void process.kill(pid));
  const pid = Number(readFileSync(`${home}/pid`, "utf8"));
  expect(output).toBe(`~/my bin:${BOX_PATH}`);
});

test("only PATH is taken, and the shell's history is left alone", () => {
  const script = "echo 'export ANTHROPIC_BASE_URL=x; HISTFILESIZE=1' >.bashrc; seq 900 >.bash_history";
  const line = "set | grep -ciE '^(anthropic|walledbox)' || wc -l <~/.bash_history";
  expect(enter(script, { line }).output).toBe("0\n900");
});

test("another git does not hide the one that adds the trailer", () => {
  const script = `mkdir wrapper 'my bin'; install /dev/null wrapper/git; cp wrapper/git 'my bin'; ${adding(".bashrc")}`;
  expect(enter(script, { line: "command -v git" }).output).toBe("~/wrapper/git");
});
