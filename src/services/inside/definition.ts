import { readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import * as z from "zod";
import { errorMessage } from "../../lib/failure.ts";
import { defineRecord } from "../../lib/record.ts";
import { listRecords, saveRecord } from "../../lib/state-file.ts";
import { SERVICE_PATHS } from "../paths.ts";
import readSyslog from "./syslog.pl?raw";

const STOP_SIGNALS = ["TERM", "INT", "QUIT", "HUP", "USR1", "USR2", "WINCH", "KILL"] as const;
export const SERVICE_NAME = /^[a-z0-9][a-z0-9_.-]{0,63}$/i;

const wholeNumber = (least: number, most: number) => {
  const hint = `must be a whole number from ${least} to ${most}`;
  return z.int(hint).min(least, hint).max(most, hint);
};

export const definitionSchema = z.object({
  format: z.literal(1),
  command: z.array(z.string()).min(1),
  user: z.string().regex(/^\w[\w.-]*$/, "must be a user's name"),
  cwd: z.string().startsWith("/"),
  env: z.record(z.string().regex(/^[a-z_]\w*$/i), z.string(), "must be NAME=VALUE"),
  stopSignal: z.enum(STOP_SIGNALS, `must be one of ${STOP_SIGNALS.join(", ")}`),
  stopSeconds: wholeNumber(1, 60),
  order: wholeNumber(0, 99),
});
/** The agent may edit these by hand, so a damaged one stays where it is and `service list` shows it. */
export const serviceRecord = defineRecord({
  name: "A service's definition",
  schema: definitionSchema,
  failsClosed: true,
  indent: 2,
});
type Definition = z.output<typeof definitionSchema>;
export type Service = Definition & { name: string };

/** Every box has it, unless a service of that name takes its place. */
export const SYSLOG: Service = {
  format: 1,
  name: "syslog",
  command: ["perl", "-e", readSyslog],
  user: "root",
  cwd: "/",
  env: {},
  stopSignal: "TERM",
  stopSeconds: 1,
  order: 0,
};

const definitionPath = (name: string) => `${SERVICE_PATHS.definitions}/${name}.json`;

/** The services in the order in which they start. A damaged definition does not keep the others from running. */
export function readServices(): { services: Service[]; damaged: { name: string; problem: string }[] } {
  const names = listRecords(SERVICE_PATHS.definitions)
    .map((path) => basename(path, ".json"))
    .filter((name) => SERVICE_NAME.test(name));
  const services = names.includes(SYSLOG.name) ? [] : [SYSLOG];
  const damaged = [];
  for (const name of names) {
    const path = definitionPath(name);
    try {
      services.push({ ...serviceRecord.parse(readFileSync(path, "utf8").trim(), path), name });
    } catch (error) {
      damaged.push({ name, problem: errorMessage(error) });
    }
  }
  return { services: services.sort((a, b) => a.order - b.order), damaged };
}

export function saveService({ name, ...definition }: Service): void {
  // Its variables may hold a password.
  saveRecord(serviceRecord, definitionPath(name), definition, 0o600);
}

export function forgetService(name: string): void {
  rmSync(definitionPath(name), { force: true });
}
