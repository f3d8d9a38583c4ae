import { existsSync, readdirSync, readFileSync } from "node:fs";
import { SERVICE_PATHS } from "../paths.ts";

export const currentLogPath = (name: string) => `${SERVICE_PATHS.logs}/${name}/current`;

/** The last lines that a service wrote, across svlogd's files. */
export function lastLines(name: string, count: number): string[] {
  const folder = `${SERVICE_PATHS.logs}/${name}`;
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => /^(@|current$)/.test(file)) : [];
  const text = files
    .sort()
    .map((file) => readFileSync(`${folder}/${file}`, "utf8"))
    .join("");
  return text === "" || count === 0 ? [] : text.replace(/\n$/, "").split("\n").slice(-count);
}
