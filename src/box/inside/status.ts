import type { Command } from "commander";
import { readInstalled } from "../../config/read-installed.ts";
import { plainJson, plainLine } from "../../lib/plain-text.ts";
import { formatSize } from "../../lib/size.ts";
import { callGate, PING, THROUGH_DOOR } from "../../network/gate-client.ts";
import { NET_LOG_FILES } from "../../network/net-event.ts";
import type { Network } from "../../policy/network.ts";
import { isTrusted } from "../../policy/profile.ts";
import { PATHS } from "../paths.ts";

function describeNetwork({ mode, allow, report_only, deny, exceptions }: Network): string {
  const listed = `${allow.length} listed ${allow.length === 1 ? "name" : "names"}`;
  return [
    `HTTP on 80 and TLS on 443, to ${mode === "allowlist" && !report_only ? listed : "public addresses"}`,
    ...(deny.length > 0 ? [`${deny.length} denied`] : []),
    ...(exceptions.length > 0 ? [`also ${exceptions.join(", ")}`] : []),
  ].join("; ");
}

async function status(options: { json?: boolean }): Promise<void> {
  const { name, caps, walls } = readInstalled();
  const gateAnswers = !isTrusted(walls) && (await callGate(THROUGH_DOOR, PING, undefined).then(Boolean, () => false));
  const log = `${PATHS.log}/${NET_LOG_FILES[0]}`;
  if (options.json) {
    const report = { format: 1, name, gateAnswers, network: walls.network, caps, wallsFile: PATHS.wallsCopy, log };
    return console.log(plainJson(report, 2));
  }
  const gate = gateAnswers ? "answers" : "does not answer, so there is no network until the warden reconnects it";
  const cores = `${caps.cpus} ${caps.cpus === 1 ? "core" : "cores"}`;
  const rows: [string, string][] = [
    ["Box", name],
    ["Gate", isTrusted(walls) ? "not used: this box is trusted" : gate],
    ["Network", isTrusted(walls) ? "open" : describeNetwork(walls.network)],
    ["Caps", `${cores}, ${formatSize(caps.memoryBytes)} of memory, ${caps.processes} processes`],
    ["Walls", `${PATHS.wallsCopy} (a copy: only the owner can change them)`],
    ["Log", log],
  ];
  for (const [label, text] of rows) console.log(`${label.padEnd(9)}${plainLine(text)}`);
}

export function define(command: Command): void {
  command.action(status);
}
