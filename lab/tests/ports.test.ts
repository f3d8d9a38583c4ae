import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { imageFor } from "../../src/box/control/image-steps.ts";
import { ADDRESSES } from "../addresses.ts";
import { TRANSIT, within } from "../setup/network.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { lab } from "../support/lab.ts";
import { begin, CLI, docker, run, succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

// Each server answers with the address that it sees, and what it was sent.
const SERVERS = `
  const answer = (address, data) => address + " " + data;
  require("net").createServer({ allowHalfOpen: true }, async (c) => c.end(answer(c.remoteAddress, await require("stream/consumers").text(c.setTimeout(0).pipe(new (require("stream").PassThrough)()))))).listen(7777, "0.0.0.0");
  const udp = require("dgram").createSocket("udp4", (data, from) => udp.send(answer(from.address, data), from.port, from.address)).bind(7777);
  for (const [port, host] of [[3000, "127.0.0.1"], [3001, "::1"]]) require("http").createServer((q, r) => r.end(q.socket.remoteAddress)).listen(port, host);`;

const CLIENT = `const [protocol, localAddress, host, port] = process.argv.slice(1);
  setTimeout(() => process.exit(1), 1500);
  const say = (data) => console.log(String(data)) || process.exit(0);
  if (protocol === "tcp") require("net").connect({ host, port, localAddress }).on("data", say).on("error", () => process.exit(1)).end("hello");
  else require("dgram").createSocket("udp4", say).bind(0, localAddress).send("hello", Number(port), host);`;

let box: LabBox;
const from = (side, protocol, address, host, port = "7777") =>
  run("nsenter", [within(lab.namespaces[side])[1], "node", "-e", CLIENT, protocol, address, host, port]);
const fromOutside = (protocol, address, port?) => from("hosts", protocol, address, TRANSIT.engine, port);

beforeAll(async () => {
  box = await startBox();
  await succeeds(box.cli(["exec", "--", "walledbox", "service", "add", "game", "--", "node", "-e", SERVERS]));
});
afterAll(() => box?.destroy());

test("a TCP and a UDP server answer another host only after install, and can tell its clients apart", async () => {
  for (const protocol of ["tcp", "udp"]) expect((await fromOutside(protocol, ADDRESSES.web)).code).toBe(1);
  await box.installWalls({ ports: { publish: ["0.0.0.0:7777", "0.0.0.0:7777/udp", "7778:7777"] } });

  const seen = [];
  for (const address of [ADDRESSES.web, ADDRESSES.nas]) {
    const answer = await waitFor("an answer", () => succeeds(fromOutside("tcp", address)));
    expect(answer).toMatch(/^24\d\.[\d.]+ hello$/);
    expect(await succeeds(fromOutside("udp", address))).toBe(answer);
    seen.push(answer.split(" ")[0]);
  }
  expect(seen[0]).not.toBe(seen[1]);
  expect(await succeeds(box.cli(["net"]))).toContain(
    `${ADDRESSES.nas} to 7777/udp: rule published-port, seen in the box as ${seen[1]}`,
  );

  expect((await fromOutside("tcp", ADDRESSES.web, "7778")).code).toBe(1);
  expect(await succeeds(from("engine", "tcp", "127.0.0.1", "127.0.0.1", "7778"))).toMatch(/^24\d\./);
  const gate = await succeeds(docker(["inspect", "--format={{.NetworkSettings.IPAddress}}", box.container("gate")]));
  const neighbour = (port) => docker(["run", "--rm", imageFor([]), "node", "-e", CLIENT, "tcp", "0.0.0.0", gate, port]);
  expect([(await neighbour("20000")).stdout, (await neighbour("20002")).stdout]).toEqual([
    expect.stringContaining("hello"),
    "",
  ]);
  expect((await reported(box, "check", "--quick")).passed).toBe(true);

  await succeeds(docker(["restart", box.container()]));
  expect(await waitFor("the port after a restart", () => succeeds(fromOutside("tcp", ADDRESSES.web)))).toBe(
    `${seen[0]} hello`,
  );
  await box.installWalls({ ports: { publish: [] } });
  expect((await fromOutside("tcp", ADDRESSES.web)).code).toBe(1);
});

test.each([3000, 3001])("open reaches a server on the box's loopback port %i, until Ctrl-C", async (inner) => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  expect(await box.cli(["open", `${port}:${inner}`])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("EADDRINUSE"),
  });
  await once(probe.close(), "close");

  const open = begin(CLI, ["open", `${port}:${inner}`, "--box", box.name]);
  onTestFinished(() => void open.child.kill());
  await waitFor("the port", () => open.output.stdout.includes("until Ctrl-C"));
  const seen = await (await fetch(`http://127.0.0.1:${port}/`)).text();
  expect(seen).toMatch(/^(10\.213\.0\.2|fd77:.*)$/);
  const listening = await succeeds(run("ss", ["-Hltn", `sport = :${port}`]));
  expect(listening.split("\n").filter((line) => !/ (127\.0\.0\.1|\[::1\]):/.test(line))).toEqual([]);
  open.child.kill("SIGINT");
  expect((await open.result).code).toBe(0);
});
