import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import type { Command } from "commander";
import { openRunningBox } from "../../box/cli/open-box.ts";
import { BOX_ADDRESS } from "../../box/paths.ts";
import { interruption } from "../../cli/interruption.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, reportError, say, sayJson } from "../../cli/output.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { readFrames } from "../../engine/streams.ts";
import { errorCode, Failure, usageFailure } from "../../lib/failure.ts";
import { plainLine, shortened } from "../../lib/plain-text.ts";
import { parsePort } from "../../policy/ports.ts";
import dialScript from "./dial-port.sh?raw";

const MAX_CONNECTIONS = 256;

async function forward(client: Socket, engine: Engine, box: Box, port: number): Promise<void> {
  const command = ["sh", "-c", dialScript, "open", String(port), box.isTrusted ? "127.0.0.1" : BOX_ADDRESS];
  const { connection } = await engine.box(box.name).startExec({ command });
  client.on("close", () => connection.destroy()).pipe(connection);
  let hasComplained = false;
  for await (const { stream, data } of readFrames(connection)) {
    if (stream === "stdout" && !client.write(data)) await once(client, "drain");
    if (stream === "stderr" && !hasComplained) note(plainLine(shortened(data.toString().trim(), 200)));
    hasComplained ||= stream === "stderr";
  }
  client.destroySoon();
}

async function open(typed: string, options: BoxOptions): Promise<void> {
  const port = /^[\d:]+$/.test(typed) ? parsePort(typed) : undefined;
  if (!port)
    throw usageFailure(
      `"${typed}" is not a port.`,
      "Give PORT, or LOCAL:PORT. For UDP or other machines, use ports.publish in walls.toml.",
    );
  const { engine, box } = await openRunningBox(options, ["box"]);
  const listen = async (host: string) => {
    const server = createServer({ allowHalfOpen: true }, (client) => {
      client.on("error", () => client.destroy());
      forward(client, engine, box, port.inner).catch(() => client.destroy());
    });
    server.maxConnections = MAX_CONNECTIONS;
    await once(server.listen(port.outer, host), "listening");
  };
  try {
    await listen("127.0.0.1");
    // A browser may take localhost for either. Without IPv6 there is only the one.
    await listen("::1").catch((error) => errorCode(error) === "EADDRINUSE" && Promise.reject(error));
  } catch (error) {
    const cause = `Port ${port.outer} cannot be opened on this machine: ${errorCode(error)}.`;
    const next = `Choose another, as in \`walledbox open 18080:${port.inner}\`.`;
    process.exit(reportError(new Failure(cause, { next })));
  }
  const url = `http://localhost:${port.outer}/`;
  if (options.json) sayJson({ url, port: port.outer });
  else say(`${url} leads to port ${port.inner} in "${box.name}", until Ctrl-C.`);
  await once(interruption(), "abort");
  process.exit(0);
}

export function define(command: Command): void {
  command.argument("<port>", "PORT, or LOCAL:PORT").action(open);
}
