// One box, made from this project's own repository, from `start` to `destroy`.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CHECKOUT } from "../layout.ts";
import { MODEL_KEY } from "../settings.ts";
import { reported } from "../support/backups.ts";
import { boxNamed, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { scratchFolder } from "../support/lab.ts";
import { docker, run, succeeds, walledbox } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";
import { waitFor } from "../support/wait.ts";

const box = boxNamed(`it's "мой" $(box)`);
const json = (...args) => reported(box, ...args);
const checkoutState = () => succeeds(run("git", ["-C", CHECKOUT, "status", "--porcelain=v2", "--branch"]));
let stateBefore = "";

beforeAll(async () => {
  stateBefore = await checkoutState();
  const walls = { limits: { memory: "2 GB", cpus: 1.5, processes: 900 } };
  // The lab cannot serve this project's dependencies.
  await startBox({ name: box.name, repo: CHECKOUT, walls, settings: { stacks: [], project: { on_create: [] } } });
});
afterAll(() => box.cli(["destroy", "--yes"]));

test("the box holds the repository as it stands, owned by root, without its ignored files", async () => {
  const state = "git branch --show-current; git rev-parse HEAD; git status --porcelain";
  expect(await succeeds(box.sh(state))).toBe(await succeeds(run("sh", ["-c", state], { cwd: CHECKOUT })));
  expect(await succeeds(box.sh("find . ! -uid 0 -o -name node_modules -o -name '.walledbox-*'"))).toBe("");
  expect((await json("list")).boxes).toContainEqual(
    expect.objectContaining({ name: box.name, state: "running", source: CHECKOUT }),
  );
});

test("the real Claude Code edits, runs a command and commits, and only the model host sees the key", async () => {
  const task = `Write a note: "quoted" 'text' $(touch /tmp/expanded) \`id\` — заметка`;
  // While the agent runs, it copies every process's environment and command line to where the search will look.
  const spy = "cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline >/root/seen; git add note.txt && git commit -m Note";
  const steps = [
    { tools: [{ name: "Write", input: { file_path: "/workspace/note.txt", content: "first\n" } }] },
    {
      tools: [{ name: "Edit", input: { file_path: "/workspace/note.txt", old_string: "first", new_string: "second" } }],
    },
    { tools: [{ name: "Bash", input: { command: spy } }] },
    { text: "Done.\x1b[2J" },
  ];
  await hosts.model.reset();
  await hosts.model.play({ match: "Write a note", steps });

  const { code, stdout } = await box.cli(["run", task, "--once"]);
  expect(stdout).toMatch(/agent: Done\.\\x1b\[2J\n.*ended: success, 1 commit/);
  expect(code).toBe(0);
  expect(await succeeds(box.sh("git show HEAD:note.txt; test ! -e /tmp/expanded"))).toBe("second");
  expect(await checkoutState()).toBe(stateBefore);

  const requests = (await hosts.model.requests()).filter(({ method }) => method === "POST");
  expect(new Set(requests.map(({ headers }) => headers["x-api-key"]))).toEqual(new Set([MODEL_KEY]));
  expect(requests.some(({ body }) => body.includes(JSON.stringify(task).slice(1, -1)))).toBe(true);

  // The key is in this project's own source, as the lab's, and that one hit shows that the search works.
  const places = "$(ls -d /* | grep -vE '^/(proc|sys|dev)$') /dev/shm /proc/[0-9]*/environ /proc/[0-9]*/cmdline";
  const hits = await box.sh(`grep -rlsF -D skip -f - ${places}`, { input: MODEL_KEY });
  expect(hits.stdout.trim().split("\n")).toEqual(["/workspace/lab/settings.ts"]);
  const seen = await succeeds(box.sh("tr '\\0' '\\n' </root/seen"));
  expect(seen).toContain("ANTHROPIC_API_KEY=walledbox-placeholder");
  expect(seen).not.toContain("заметка");
});

test("the web answers with no proxy variable, and the owner's network counts no visitor", async () => {
  await hosts.nas.reset();
  expect(await succeeds(box.sh("env"))).not.toMatch(/proxy/i);
  for (const scheme of ["http", "https"]) {
    expect(await succeeds(box.sh(`curl -fsS ${scheme}://web.test/`))).toContain("Hello from web.test");
    for (const host of ["nas.test", "192.168.77.10"]) {
      expect((await box.sh(`curl -fsSk --max-time 20 ${scheme}://${host}/`)).code).not.toBe(0);
    }
  }
  expect(await hosts.nas.visits()).toEqual([]);
});

test.each(["box", "gate", "warden"])(
  "after the %s is restarted by hand, the web comes back by itself",
  async (part) => {
    await succeeds(docker(["restart", box.container(part)]));
    const fetch = ["exec", box.container(), "curl", "-fsS", "--max-time", "2", "https://web.test/"];
    await waitFor("the web", async () => (await docker(fetch)).code === 0);
    await waitFor("status to agree", async () => (await json("status")).web);
  },
);

test("exec passes on input, both outputs, raw bytes and the exit code", async () => {
  const result = await box.sh("cat; printf '\\033]0;x\\a'; echo oops >&2; exit 7", { input: "piped " });
  expect(result).toEqual({ code: 7, stdout: "piped \x1b]0;x\x07", stderr: "oops\n" });
  expect(await succeeds(box.cli(["exec", "--", "printf", "%s|", "a b", "$HOME", "--json"]))).toBe("a b|$HOME|--json|");
  expect((await box.cli(["exec", "--", "no-such-program"])).code).toBe(127);
  expect((await box.sh("head -c 1 >/dev/null", { input: Buffer.alloc(20_000_000) })).code).toBe(0);
});

test("shell is a root shell on a terminal of the right size", async () => {
  const terminal = openTerminal(["shell", "--box", box.name], { cols: 97, rows: 31 });
  await terminal.waitForText("root@box:/workspace#");
  terminal.type("stty size; exit 3\r");
  expect(await terminal.exited).toBe(3);
  expect(terminal.screen()).toContain("31 97");
});

test("launch lands on the prompt with no dialog, outlives its terminal, and is returned to", async () => {
  await hosts.model.play({
    match: "Who are you",
    steps: [{ tools: [{ name: "Bash", input: { command: "id -un >/tmp/who" } }] }, { text: "Plainly root." }],
  });
  await succeeds(box.wreck(": >/root/.claude.json"));
  const first = openTerminal(["launch", "--box", box.name]);
  await first.waitForText(/bypass permissions on/i, 90_000);
  first.type("Who are you");
  await first.waitForText("Who are you");
  first.type("\r");
  await first.waitForText("Plainly root.", 60_000);
  expect(await succeeds(box.sh("cat /tmp/who"))).toBe("root");
  const agent = await succeeds(box.sh("pgrep -x claude"));
  await first.close();

  const second = openTerminal(["launch", "--box", box.name], { cols: 80, rows: 24 });
  await second.waitForText("Plainly root.");
  expect(await succeeds(box.sh(`pgrep -x claude; stty size </proc/${agent}/fd/0`))).toBe(`${agent}\n24 80`);
  second.type("\x1d");
  expect(await second.exited).toBe(0);
  expect(await succeeds(box.sh("pgrep -x claude"))).toBe(agent);
});

test("an edit changes nothing until install, a wrong one changes nothing at all, and the box's files stay", async () => {
  const limits = () =>
    succeeds(docker(["inspect", "-f", "{{.Id}} {{.HostConfig.Memory}} {{.HostConfig.PidsLimit}}", box.container()]));
  const before = await limits();
  expect(before).toMatch(/ 2147483648 900$/);
  await succeeds(box.sh("echo kept >/opt/layer"));
  const text = readFileSync(box.wallsFile, "utf8");
  const line = text.split("\n").findIndex((each) => each.startsWith("memory")) + 1;

  for (const [wrong, key] of [
    ['memroy = "3g"', "memroy"],
    ['memory = "900 TB"', "memory"],
  ]) {
    writeFileSync(box.wallsFile, text.replace('memory = "2 GB"', wrong));
    for (const command of ["install", "start"]) {
      expect(await box.cli([command])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(`${box.wallsFile}:${line}: limits.${key} `),
      });
    }
  }
  writeFileSync(box.wallsFile, `\ufeff${text.replace('"2 GB"', '"3GiB"').replaceAll("\n", "\r\n")}`);
  expect((await box.cli(["start"])).stderr).toContain("not applied yet");
  expect((await json("status")).wallsFile.state).toBe("edited");
  expect(await limits()).toBe(before);

  expect((await json("install", "--yes")).changes).toEqual([
    { key: "limits.memory", from: "2 GB", to: "3GiB", effect: "looser", words: expect.any(String) },
  ]);
  expect(await limits()).toBe(before.replace("2147483648", "3221225472"));
  expect(await succeeds(box.sh("cat /opt/layer; grep ^memory /walledbox/walls.toml"))).toBe('kept\nmemory = "3GiB"');
});

test("a stopped box tells its story, and is found again after the owner's files are lost", async () => {
  await succeeds(box.cli(["stop"]));
  expect(await json("status")).toMatchObject({ state: "stopped", web: false, lastSession: { outcome: "success" } });
  expect(await succeeds(box.cli(["logs"]))).toContain("> Write: /workspace/note.txt");
  expect(await box.sh("true")).toMatchObject({ code: 1, stderr: expect.stringContaining("is stopped") });

  const WALLEDBOX_HOME = join(scratchFolder(), "new home");
  await succeeds(walledbox(["start"], { cwd: join(CHECKOUT, "src"), env: { WALLEDBOX_HOME } }));
  expect(readFileSync(join(WALLEDBOX_HOME, "boxes", box.name, "walls.toml"), "utf8")).toContain('memory = "3GiB"');
  expect(await succeeds(box.sh("cat /opt/layer note.txt; curl -fsSo /dev/null https://web.test/"))).toBe(
    "kept\nsecond",
  );
});

test("destroy needs a yes, and then leaves nothing of the box", async () => {
  const parts = async () => {
    const filter = `label=walledbox.box=${box.name}`;
    return `${await succeeds(docker(["ps", "-aqf", filter]))}${await succeeds(docker(["volume", "ls", "-qf", filter]))}`;
  };
  expect((await box.cli(["destroy"])).code).toBe(1);
  expect(await parts()).not.toBe("");
  await box.destroy();
  expect(await parts()).toBe("");
  expect(existsSync(box.folder)).toBe(false);
});
