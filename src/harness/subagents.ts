import { parse } from "yaml";
import { orElse } from "../lib/or-else.ts";
import type { HarnessFiles } from "./folder.ts";
import { PLUGIN_NAME } from "./ready.ts";

/** `name` is what the hooks know it by, such as "walledbox:critic". */
export type Subagent = { name: string; description: string; instructions: string };

/** A description with a colon in it is common, and is not YAML. */
function readField(header: string, key: string): string | undefined {
  const value: unknown = orElse(() => parse(header, { logLevel: "error" })[key], undefined);
  return typeof value === "string" ? value.trim() : new RegExp(`^${key}:[ \t]*(\\S.*)`, "m").exec(header)?.[1]?.trim();
}

/** The harness's agents/*.md, for an agent that cannot read them as they are. */
export function listSubagents(files: HarnessFiles): Subagent[] {
  return Object.entries(files).flatMap(([path, text]) => {
    const fileName = /^agents\/([\w.-]+)\.md$/.exec(path)?.[1];
    if (!fileName) return [];
    const [, header = "", body = text] =
      /^---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|$)(.*)/s.exec(text.trimStart()) ?? [];
    const name = /^[\w.-]+$/.exec(readField(header, "name") ?? "")?.[0] ?? fileName;
    const description = readField(header, "description") || `The harness's ${name}.`;
    return { name: `${PLUGIN_NAME}:${name}`, description, instructions: body.trim() || description };
  });
}
