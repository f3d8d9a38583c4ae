import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import * as z from "zod";
import { messageOf } from "../../lib/failure.ts";
import { FORMAT, parseStored } from "../../lib/format.ts";
import { SERVICE_PATHS } from "../paths.ts";

const STOP_SIGNALS = ["TERM", "INT", "QUIT", "HUP", "USR1", "USR2", "WINCH", "KILL"] as const;
export const SERVICE_NAME = /^[a-z0-9][a-z0-9_.-]{0,63}$/i;

const wholeNumber = (least: number, most: number) => {
  const hint = `must be a whole number from ${least} to ${most}`;
  return z.int(hint).min(least, hint).max(most, hint);
};

export const definitionSchema = z.object({
  format: z.literal(FORMAT),
  command: z.array(z.string()).min(1),
  user: z.string().regex(/^\w[\w.-]*$/, "must be a user's name"),
  cwd: z.string().startsWith("/"),
  env: z.record(z.string().regex(/^[a-z_]\w*$/i), z.string(), "must be NAME=VALUE"),
  stopSignal: z.enum(STOP_SIGNALS, `must be one of ${STOP_SIGNALS.join(", ")}`),
  stopSeconds: wholeNumber(1, 60),
  order: wholeNumber(0, 99),
});
type Definition = z.output<typeof definitionSchema>;
export type Service = Definition & { name: string };

// Each datagram becomes a line. Perl is in every Debian, and is far smaller than Node.
const READ_SYSLOG = `use Socket; $| = 1; unlink "/dev/log";
socket(S, AF_UNIX, SOCK_DGRAM, 0) && bind(S, pack_sockaddr_un("/dev/log")) && chmod(0666, "/dev/log") or die "/dev/log: $!";
while (defined recv(S, $_, 8192, 0)) { s/^<\\d+>(\\w{3} [ \\d]\\d [\\d:]{8} )?//; s/[\\0\\n]+$//; print "$_\\n" }`;

/** Every box has it, unless a service of that name takes its place. */
export const SYSLOG: Service = {
  format: FORMAT,
  name: "syslog",
  command: ["perl", "-e", READ_SYSLOG],
  user: "root",
  cwd: "/",
  env: {},
  stopSignal: "TERM",
  stopSeconds: 1,
  order: 0,
};

const fileOf = (name: string) => `${SERVICE_PATHS.definitions}/${name}.json`;

/** The services in the order in which they start. A damaged definition does not keep the others from running. */
export function readServices(): { services: Service[]; damaged: { name: string; problem: string }[] } {
  const files = existsSync(SERVICE_PATHS.definitions) ? readdirSync(SERVICE_PATHS.definitions).sort() : [];
  const names = files.flatMap((file) => /^(.*)\.json$/.exec(file)?.[1] ?? []).filter((name) => SERVICE_NAME.test(name));
  const services = names.includes(SYSLOG.name) ? [] : [SYSLOG];
  const damaged = [];
  for (const name of names) {
    try {
      services.push({
        ...parseStored(definitionSchema, readFileSync(fileOf(name), "utf8").trim(), fileOf(name)),
        name,
      });
    } catch (error) {
      damaged.push({ name, problem: messageOf(error) });
    }
  }
  return { services: services.sort((a, b) => a.order - b.order), damaged };
}

export function saveService({ name, ...definition }: Service): void {
  mkdirSync(SERVICE_PATHS.definitions, { recursive: true });
  // Its variables may hold a password.
  writeFileSync(`${fileOf(name)}.new`, `${JSON.stringify(definition, null, 2)}\n`, { mode: 0o600, flush: true });
  renameSync(`${fileOf(name)}.new`, fileOf(name));
}

export function forgetService(name: string): void {
  rmSync(fileOf(name), { force: true });
}
