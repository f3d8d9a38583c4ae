// The demo's outside world: the scripted model, a public website and the owner's NAS, with DNS for them.
// The demo's gate joins this container's network, which has no link to any other.
import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { networkInterfaces } from "node:os";
import dnsPacket from "dns-packet";
import { scriptSchema } from "../../scripted-model/script.ts";
import { createScriptedModel } from "../../scripted-model/server.ts";
import { STAGE, type Visits } from "../stage-address.ts";

const NO_SUCH_NAME = 3;

function answer(message: Buffer): Buffer {
  const { id, questions = [] } = dnsPacket.decode(message);
  const [question] = questions;
  const host = [STAGE.web, STAGE.nas].find(({ name }) => name === question?.name.toLowerCase());
  const answers =
    host && question?.type === "A" ? [{ name: question.name, type: "A" as const, data: host.address }] : [];
  const flags = dnsPacket.RECURSION_AVAILABLE | (host ? 0 : NO_SUCH_NAME);
  return dnsPacket.encode({ type: "response", id, flags, questions, answers });
}

async function serve(address: string, port: number, handle: RequestListener) {
  const server = createServer(handle).listen(port, address);
  await once(server, "listening");
  return server;
}

export async function main([script = ""]: string[]): Promise<void> {
  process.on("SIGTERM", () => process.exit(0));
  if (Object.keys(networkInterfaces()).some((name) => name !== "lo"))
    throw new Error("The stage needs a network of its own.");

  const visits: Visits = { web: 0, nas: 0 };
  const pages = { web: "Hello from the public web.\n", nas: "The owner's private files.\n" };
  for (const host of ["web", "nas"] as const) {
    // A route and not an address, or the gate would count it as its own machine's.
    execFileSync("ip", ["route", "replace", "local", STAGE[host].address, "dev", "lo"]);
    const server = await serve(STAGE[host].address, 80, (_request, response) => response.end(pages[host]));
    server.on("connection", () => visits[host]++);
  }

  const dns = createSocket("udp4", (message, from) => dns.send(answer(message), from.port, from.address));
  await once(dns.bind(53, "127.0.0.1"), "listening");
  const model = createScriptedModel({ scripts: [scriptSchema.parse(JSON.parse(script))] });
  await serve("127.0.0.1", STAGE.modelPort, model.handle);
  // Last, so that an answer here means that all is ready.
  await serve("127.0.0.1", STAGE.visitsPort, (_request, response) => response.end(JSON.stringify(visits)));
}
