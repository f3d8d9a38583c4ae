// The warden's part, the gate's two ways to GitHub and the lab's GitHub, on loopback, with a real git for the box.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createGithub } from "../../../lab/hosts/github/index.ts";
import { loopbackGate } from "../../../lab/loopback-gate.ts";
import { bash, type CommandResult } from "../../box/command-output.ts";
import { createLog } from "../../gate/log/log.ts";
import type { Alert } from "../../journal/alerts.ts";
import { journalFiles } from "../../journal/files.ts";
import { findCall } from "../../lib/rpc.ts";
import { openStateFile } from "../../lib/state-file.ts";
import { wallsSchema } from "../../policy/schema.ts";
import type { Draft } from "../new-task.ts";
import { inState } from "../transitions.ts";
import { openQueue } from "../warden/queue.ts";
import type { Send } from "./gate/api.ts";
import { githubMethods } from "./gate/methods.ts";
import { freshRecord, githubRecord } from "./record.ts";
import { type CallGate, connectGithub } from "./warden/github.ts";
import pushScript from "./warden/push-task.sh?raw";
import { createSync } from "./warden/sync.ts";

export const REPOSITORY = "acme/kit";
export const TOKEN = "github_pat_made_up";

type Options = { label?: string; delivery?: "direct" | "pull-request"; profile?: string };

export async function setUp({ label = "walledbox", delivery = "pull-request", profile }: Options = {}) {
  const folder = mkdtempSync(join(tmpdir(), "task-github-"));
  const { handle, control: github } = createGithub({ folder });
  const id = github.addRepository(REPOSITORY, { "a.txt": "a" }, { permissions: { colleague: "write" } });
  github.grant(TOKEN, { repositories: [REPOSITORY] });
  const repository = { url: `https://github.com/${REPOSITORY}`, delivery, task_label: label };
  const gate = await loopbackGate({ repository }, handle);
  gate.store.storeGithub(REPOSITORY, { token: TOKEN, expiresAt: null });
  onTestFinished(() => {
    gate.close();
    rmSync(folder, { recursive: true });
  });

  const workspace = join(folder, "workspace");
  mkdirSync(workspace);
  const settings = `[http]\nextraHeader = Host: github.com\n[user]\nname = lab\nemail = lab@web.test\n[url "http://127.0.0.1:${gate.port}/"]\ninsteadOf = https://github.com/\n`;
  writeFileSync(join(folder, ".gitconfig"), settings);
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1" };
  const exec = ([program = "", ...args]: string[]) =>
    new Promise<CommandResult>((resolve) => {
      execFile(program, args, { cwd: workspace, env }, (error, stdout, stderr) =>
        resolve({ code: Number(error?.code ?? 0), stdout, stderr, isCut: false }),
      );
    });
  async function sh(line: string): Promise<string> {
    const { code, stdout, stderr } = await exec(bash(line));
    if (code !== 0) throw new Error(stderr);
    return stdout.trim();
  }
  const baseCommit = await sh(`git clone -q ${repository.url} .; git rev-parse HEAD`);

  const send: Send = (upstream) =>
    new Promise<IncomingMessage>((resolve, reject) => {
      const { origin, target, method, headers, body } = gate.diverted(upstream);
      request(new URL(target, origin), { method, headers }, resolve).on("error", reject).end(body);
    });
  const logged: string[] = [];
  const log = createLog((line) => logged.push(line) > 0);
  const installed = { name: "kit", walls: wallsSchema.parse({ repository, profile }) };
  const handlers = githubMethods({ installed, store: gate.store, send, log, logFolder: gate.folders.log });
  const faults = { loseReplyTo: "" };
  const call: CallGate = async (method, value) => {
    const result = await findCall(handlers, method.name, value)?.();
    if (method.name === faults.loseReplyTo) throw new Error("The reply was lost.");
    return method.result.parse(result);
  };

  const queue = openQueue(folder, () => {});
  /** The one that the next round uses. */
  let wardensQueue = queue;
  const raised = new Map<string, Omit<Alert, "since">>();
  const alerts = {
    raise: (alert: Omit<Alert, "since">) => void raised.set(alert.cause, alert),
    clear: (cause: string) => void raised.delete(cause),
    causes: () => [...raised.keys()],
  };
  const push = (args: string[]) => exec(bash(pushScript, workspace, ...args));
  const recordPath = join(folder, "github.json");
  let aheadMs = 0;

  return {
    ...{ github, id, queue, sh, logged, raised, faults, gate, recordPath },
    connect: () => connectGithub(call, 0),
    /** One round of a warden that has just started, and so knows only what it stored. */
    async sync(settings = {}): Promise<void> {
      const record = openStateFile(githubRecord, recordPath, freshRecord(""), () => {});
      const parts = { github: connectGithub(call, 0), queue: wardensQueue, box: "kit", push, record, alerts, delivery };
      await createSync()(
        { ...parts, labelBudgetUsd: 4, hasBoxMerged: () => false },
        { repository: REPOSITORY, label, pollMs: 0, ...settings },
      );
    },
    /** Runs `work` while no task can be written, and then forgets what was only in memory, as a crash does. */
    async losingChanges(work: () => Promise<void>): Promise<void> {
      const copy = mkdtempSync(join(folder, "lost-"));
      cpSync(journalFiles(folder).tasks, journalFiles(copy).tasks, { recursive: true });
      const lost = openQueue(copy, () => {});
      const before = lost.rows();
      wardensQueue = { ...lost, isSaved: () => lost.rows() === before };
      await work();
      wardensQueue = queue;
    },
    passTime(ms: number): void {
      aheadMs += ms;
      github.setClock(aheadMs);
    },
    add: (draft: Partial<Draft> = {}) => queue.add([{ text: "Work", source: { type: "owner" }, ...draft }]),
    /** Does a task's work with `line`, and puts it in review. */
    async finish(task: string, line = `git commit -q --allow-empty -m "${task} $RANDOM"`, claim = "Done.") {
      const { branch, after } = queue.get(task);
      const start = after ? queue.get(after).branch : baseCommit;
      const commit = await sh(
        `git switch -q --no-guess ${branch} || git switch -qc ${branch} ${start}; ${line}; git rev-parse HEAD`,
      );
      queue.change(task, (before, now) => ({
        ...inState(before, "review", now),
        ...{ claim, baseCommit },
        verification: { time: now.toISOString(), commit, result: "passed", command: "make test", output: "ok" },
      }));
      return commit;
    },
    act: (number: number, login: string, ...what: unknown[]) =>
      Reflect.apply(github.act, undefined, [REPOSITORY, number, login, ...what]),
    thread: (number: number) => github.repository(REPOSITORY).issues[number - 1],
    refs: () => github.repository(REPOSITORY).refs,
    /** Requests from the box. */
    rest: (method: string, path: string, body?: object) =>
      gate.call("api.github.com", `/repos/${REPOSITORY}/${path}`, { method, body }),
    graphql: (query: string) => gate.call("api.github.com", "/graphql", { body: { query } }),
  };
}
