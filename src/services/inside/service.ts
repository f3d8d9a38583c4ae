import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Command } from "commander";
import { textOnly } from "../../lib/commands.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import { plainJson, shellWord, tableLines } from "../../lib/plain-text.ts";
import { waitUntil } from "../../lib/wait.ts";
import {
  definitionSchema,
  forgetService,
  readServices,
  SERVICE_NAME,
  type Service,
  SYSLOG,
  saveService,
} from "./definition.ts";
import { currentLogPath, lastLines } from "./log.ts";
import { endSupervisor, readServiceState, startService, stopService } from "./runit.ts";

type AddOptions = {
  user: string;
  cwd?: string;
  env?: string[];
  stopSignal: string;
  stopSeconds: string;
  order: string;
};

/** A program that cannot start usually ends within this time. */
const SETTLES_IN_MS = 1500;

const find = (name: string) => readServices().services.find((service) => service.name === name);

function serviceNamed(name: string): Service {
  const service = find(name);
  if (service) return service;
  const problem = readServices().damaged.find((each) => each.name === name)?.problem;
  throw problem
    ? new Failure(problem, { next: "Add the service again, or remove it." })
    : new Failure(`There is no service named "${name}".`, { next: "See them with `walledbox service list`." });
}

function serviceFrom(name: string, command: string[], options: AddOptions): Service {
  if (!SERVICE_NAME.test(name))
    throw usageFailure(`"${name}" cannot name a service.`, "Use up to 64 letters, digits, dots and dashes.");
  const variables = (options.env ?? []).map((pair) => /^([^=]*)=(.*)$/s.exec(pair)?.slice(1) ?? ["", ""]);
  const parsed = definitionSchema.safeParse({
    format: 1,
    command,
    user: options.user,
    cwd: resolve(options.cwd ?? "."),
    // So that the command means what it means to the caller, under nvm or in a virtual environment.
    env: { ...(process.env.PATH && { PATH: process.env.PATH }), ...Object.fromEntries(variables) },
    stopSignal: options.stopSignal.toUpperCase().replace(/^SIG/, ""),
    stopSeconds: Number(options.stopSeconds),
    order: Number(options.order),
  });
  if (parsed.success) return { ...parsed.data, name };
  const [issue] = parsed.error.issues;
  const flag = String(issue?.path[0]).replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`);
  throw usageFailure(`--${flag} ${issue?.message}.`);
}

async function stopAndTell(service: Service): Promise<boolean> {
  const { name, stopSeconds, stopSignal } = service;
  const wasClean = await stopService(service);
  if (!wasClean) console.error(`"${name}" did not end within ${stopSeconds} s of SIG${stopSignal}, so it was killed.`);
  return wasClean;
}

async function startAndConfirm(service: Service): Promise<void> {
  const { name } = service;
  await startService(service);
  // runsv rests for a second after a short run.
  await waitUntil(() => readServiceState(name).pid !== null, { withinMs: 1500, everyMs: 25 });
  const { pid } = readServiceState(name);
  await sleep(SETTLES_IN_MS);
  if (pid !== null && readServiceState(name).pid === pid)
    return console.log(`"${name}" is running, as process ${pid}.`);
  throw new Failure(`"${name}" exits as soon as it starts. It is restarted every second.`, {
    output: lastLines(name, 15).join("\n"),
    next: `Its command must stay in the foreground. Add it again with another, or run \`walledbox service remove ${name}\`.`,
  });
}

async function add(name: string, command: string[], options: AddOptions): Promise<void> {
  const service = serviceFrom(name, command, options);
  const earlier = find(name);
  saveService(service);
  if (!isDeepStrictEqual(earlier, service)) await stopAndTell(earlier ?? service);
  await startAndConfirm(service);
}

function list(options: { json?: boolean }): void {
  const { services, damaged } = readServices();
  const rows = services.map(({ format: _, env: __, ...service }) => ({
    ...service,
    ...readServiceState(service.name),
  }));
  if (options.json) {
    console.log(plainJson({ format: 1, services: rows, damaged }, 2));
    return;
  }
  const table = [
    ["NAME", "STATE", "PID", "ORDER", "COMMAND"],
    ...rows.map(({ name, state, pid, order, command }) => {
      const shown = command === SYSLOG.command ? "(keeps what is sent to /dev/log)" : command.map(shellWord).join(" ");
      return [name, state, String(pid ?? "-"), String(order), shown];
    }),
    ...damaged.map(({ name, problem }) => [name, "damaged", "-", "-", problem]),
  ];
  console.log(tableLines(table).join("\n"));
}

async function restart(name: string): Promise<void> {
  const service = serviceNamed(name);
  await stopAndTell(service);
  await startAndConfirm(service);
}

function logs(name: string, options: { lines: string; follow?: boolean }): void {
  if (!/^\d+$/.test(options.lines)) throw usageFailure("--lines must be a whole number.");
  serviceNamed(name);
  if (options.follow) spawnSync("tail", ["-n", options.lines, "-F", currentLogPath(name)], { stdio: "inherit" });
  else for (const line of lastLines(name, Number(options.lines))) console.log(line);
}

async function remove(name: string): Promise<void> {
  const isDamaged = readServices().damaged.some((each) => each.name === name);
  const service = isDamaged ? { ...SYSLOG, name, stopSeconds: 10 } : serviceNamed(name);
  if (service === SYSLOG)
    throw new Failure("syslog is built in.", { next: "To replace it, add a service of that name." });
  forgetService(name);
  await stopAndTell(service);
  await endSupervisor(name);
  if (name === SYSLOG.name) await startService(SYSLOG);
  console.log(`"${name}" is removed. Its log is kept, in ${currentLogPath(name)}.`);
}

async function startAll(): Promise<void> {
  const { services, damaged } = readServices();
  for (const service of services) await startService(service);
  for (const { problem } of damaged) console.error(problem);
}

/** Those of one order stop together, the highest first. */
async function stopAll(): Promise<void> {
  const { services } = readServices();
  for (const order of new Set(services.map((service) => service.order).reverse())) {
    const ends = await Promise.all(services.filter((service) => service.order === order).map(stopAndTell));
    if (ends.includes(false)) process.exitCode = 1;
  }
}

export function define(command: Command): void {
  textOnly(command.command("add"))
    .description("run a program now and whenever the box starts; replaces a service of that name")
    .usage("<name> [options] -- <command...>")
    .argument("<name>")
    .argument("<command...>", "a program that stays in the foreground, and its arguments")
    .option("--user <name>", "the user that runs it", "root")
    .option("--cwd <folder>", "where it runs (default: here)")
    .option("--env <NAME=VALUE>", "a variable; may be repeated", (pair, earlier: string[] = []) => [...earlier, pair])
    .option("--stop-signal <signal>", "the signal that stops it; PostgreSQL needs INT", "TERM")
    .option("--stop-seconds <seconds>", "how long to wait for it to stop, up to 60", "10")
    .option("--order <0-99>", "lower starts earlier and stops later", "50")
    .action(add);
  command.command("list", { isDefault: true }).description("show the services").action(list);
  textOnly(command.command("restart"))
    .description("stop a service cleanly, and start it")
    .argument("<name>")
    .action(restart);
  textOnly(command.command("logs"))
    .description("show what a service wrote; `syslog` has what was sent to /dev/log")
    .argument("<name>")
    .option("-n, --lines <count>", "how many lines", "100")
    .option("-f, --follow", "keep showing new lines")
    .action(logs);
  textOnly(command.command("remove")).description("stop a service and remove it").argument("<name>").action(remove);
  // For the warden, and for `stop`.
  command.command("start-all", { hidden: true }).action(startAll);
  command.command("stop-all", { hidden: true }).action(stopAll);
}
