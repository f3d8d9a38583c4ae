// Also the test of lib/handles.ts: it fails if a Node changes the private API that passes sockets.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { linkToGate } from "../door/gate-link.ts";
import { getHandle } from "../lib/handles.ts";
import { createDoorServer } from "./listeners.ts";
import { exchange } from "./test-rig.ts";

async function start() {
  const folder = mkdtempSync(join(tmpdir(), "walledbox-door-"));
  const path = join(folder, "gate.sock");
  const door = createDoorServer(({ kind }) => {
    if (kind !== "dns-udp") return createServer((socket) => socket.resume().end(kind));
    const udp = createSocket("udp4", (_, from) => udp.send(kind, from.port, from.address));
    return udp;
  });
  await once(door.server.listen(path), "listening");
  onTestFinished(() => {
    door.server.close();
    rmSync(folder, { recursive: true });
  });
  return { ...door, path };
}

async function handOver(link, kind) {
  const listener =
    kind === "dns-udp" ? createSocket("udp4").bind(0, "127.0.0.1") : createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await link.tell({ kind, port: 1 }, getHandle(listener));
  listener.close();
  return port;
}

const isOpen = (port) =>
  once(connect(port, "127.0.0.1").resume(), "connect").then(
    () => true,
    () => false,
  );

test("the gate serves on sockets that the door opened and then closed", async () => {
  const { path, isWired } = await start();
  const link = await linkToGate(path);
  const [tcp, udp] = [await handOver(link, "tls"), await handOver(link, "dns-udp")];
  expect(isWired()).toBe(false);
  await link.tell({ kind: "wired" });
  link.close();
  expect(isWired()).toBe(true);
  expect(await exchange(tcp, "")).toBe("tls");
  const client = createSocket("udp4");
  client.send("?", udp, "127.0.0.1");
  expect(String((await once(client, "message"))[0])).toBe("dns-udp");
  client.close();
});

test("a door that finishes replaces the older listeners, and one that dies replaces nothing", async () => {
  const { path } = await start();
  const ports = [];
  for (const finishes of [true, true, false]) {
    const link = await linkToGate(path);
    ports.push(await handOver(link, "http"));
    if (finishes) await link.tell({ kind: "wired" });
    link.close();
  }
  await expect.poll(() => Promise.all(ports.map(isOpen))).toEqual([false, true, false]);
});

test("a message with no socket is refused", async () => {
  const link = await linkToGate((await start()).path);
  await expect(link.tell({ kind: "http", port: 80 })).rejects.toThrow("did not take");
  link.close();
});
