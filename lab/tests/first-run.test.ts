// From install.sh to a first task and Claude Code's prompt, on a terminal, as a user who is not root.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { CHECKOUT } from "../layout.ts";
import { MODEL_KEY } from "../settings.ts";
import { commitFile, finish, play } from "../support/agent.ts";
import { newcomer } from "../support/newcomer.ts";
import { succeeds, walledbox } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";

const { home, source, project, asUser, user, setUp, remove } = newcomer("first-project", { "README.md": "# First\n" });

const DOWN = "\x1b[B";

beforeAll(setUp);
afterAll(async () => {
  await walledbox(["destroy", "--yes", "--box", "first-project"]);
  remove();
});

test("a download that was cut off does nothing", async () => {
  const script = readFileSync(join(CHECKOUT, "install.sh"), "utf8");
  for (const share of [0.3, 0.6, 0.99])
    expect((await user(`bash -s -- ${source}`, { input: script.slice(0, script.length * share) })).code).not.toBe(0);
  expect(existsSync(join(home, ".local"))).toBe(false);
});

test("install.sh and then the first run queue a task, and the menu accepts it and opens Claude Code", {
  timeout: 600_000,
}, async () => {
  const install = `cat ${source}/install.sh | bash -s -- ${source}`;
  await succeeds(user(install));
  const startUp = readFileSync(join(home, ".bashrc"), "utf8");
  // The clone that it came from has moved.
  await succeeds(user("git -C ~/.local/share/walledbox/program remote set-url origin /moved"));
  await succeeds(user(install));
  expect(readFileSync(join(home, ".bashrc"), "utf8")).toBe(startUp);

  await play("Write a note", finish(commitFile("note")));
  await succeeds(user("echo Unfinished >>README.md"));
  const terminal = openTerminal(asUser("exec bash -i"), { program: "setpriv", cwd: project, cols: 80, rows: 24 });
  onTestFinished(terminal.close);
  const answer = async (question, keys) => {
    await terminal.waitForText(question, 120_000);
    terminal.type(keys);
  };
  await answer("$", "walledbox dashb\t");
  await answer("walledbox dashboard", "\x15walledbox\r");
  await answer("Which repository?", "\r");
  await answer("Which agent?", "\r");
  await answer(/● With my stored API key.*\n.*With a new API key/, `${DOWN}\r`);
  await answer(/Claude Console[\s\S]*API key/, `${MODEL_KEY}\r`);
  await answer("Daily spending cap in US dollars", "\x7f\x7f12\r");
  await answer("commit as Ada O'Neil <ada@web.test>?", "\r");
  await answer(/a task starts from the last\s*commit[\s\S]*What next\?/, "\r");
  await answer("What is the task?", "Write a note\r");
  // Until the prompt is back, the keys would go to the command that is ending.
  await answer(/Queued t1: Write a note[\s\S]*\$\s*$/, "walledbox task wait t1 && walledbox\r");
  await answer(/first-project: running[\s\S]*See what waits for me/, `${DOWN.repeat(3)}\r`);
  await answer("● t1 review (not checked): Write a note", "\r");
  await answer("● See its change", `${DOWN}\r`);
  await answer(/Accepted t1[\s\S]*● See what waits for me/, `${DOWN.repeat(5)}\r`);
  await answer(/bypass permissions on/i, "\x1d");
  await answer(/detached[\s\S]*● See what waits for me/, "\x03");
  await answer(/\$\s*$/, "echo ended=$? $(stty -a | grep -owE -- '-?(icanon|echo)')\r");
  await terminal.waitForText("ended=130 icanon echo");
  expect(readFileSync(join(home, ".config/walledbox/boxes/first-project/walls.toml"), "utf8")).toContain(
    "daily_cap_usd = 12",
  );
  expect(await succeeds(user("~/.local/bin/walledbox exec -- git config user.name"))).toBe("Ada O'Neil");
});

test("upgrade moves the checkout forward on its own branch, and keeps the box", { timeout: 400_000 }, async () => {
  const asOwner = (line) => succeeds(user(`PATH=~/.local/bin:$PATH; ${line}`));
  await asOwner("walledbox exec -- sh -c 'echo kept >/opt/layer'");
  await asOwner(
    `cd ${source}; echo 'process.env.NEXT_VERSION;' >>src/main.ts; git -c user.name=a -c user.email=a@lab.test commit -qam Next; git switch -qc other`,
  );
  expect(JSON.parse(await asOwner("walledbox upgrade --json"))).toMatchObject({
    changed: true,
    boxes: ["first-project"],
  });
  expect(
    await asOwner(
      "git -C ~/.local/share/walledbox/program branch --show-current; walledbox exec -- sh -c 'cat /opt/layer; grep -c NEXT_VERSION /walledbox/program/main.js'",
    ),
  ).toBe("stable\nkept\n1");
});

test("zsh and fish complete commands too", async () => {
  const inShell = (shell, line) => succeeds(user(`PATH=~/.local/bin:$PATH ${shell} -c '${line}'`));
  expect(await inShell("fish", 'walledbox completions fish | source; complete -C "walledbox login mo"')).toBe("model");
  const zsh =
    'eval "$(walledbox completions zsh)"; compadd() { echo "$@" }; words=(walledbox login ""); CURRENT=3; $_comps[walledbox]';
  expect(await inShell("zsh", zsh)).toContain("model github");
});
