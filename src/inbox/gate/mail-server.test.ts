import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { answerCalls } from "../../gate/rpc-server.ts";
import { openSessionLimits } from "../../providers/gate/session-limits.ts";
import { MESSAGE_FLAG } from "../paths.ts";
import { openMailQueue } from "./mail-queue.ts";
import { mailMethods } from "./mail-server.ts";

async function startMail() {
  const folder = mkdtempSync(join(tmpdir(), "mail-"));
  function open() {
    const queue = openMailQueue({ ledger: folder, boxSockets: folder });
    const { forBox, forWarden } = mailMethods(queue, openSessionLimits(folder));
    return { fromBox: answerCalls(forBox, "box"), fromWarden: answerCalls(forWarden, "warden") };
  }
  let mail = open();
  const server = createServer((request, response) =>
    mail[request.headers["x-side"]]({ request, response, target: request.url }),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
    rmSync(folder, { recursive: true, force: true });
  });
  async function post(side, path, value) {
    const options = { method: "POST", headers: { "x-side": side }, body: JSON.stringify(value) };
    const response = await fetch(`http://127.0.0.1:${server.address().port}${path}`, options);
    return { status: response.status, ...(await response.json()) };
  }
  return {
    folder,
    post,
    restart: () => {
      mail = open();
    },
    send: (message) => post("fromBox", "/agent/send", message),
    take: async () => (await post("fromBox", "/agent/take", {})).messages,
    exchange: async (changes) =>
      (await post("fromWarden", "/agent/exchange", { stored: [], messages: [], openQuestions: 0, ...changes })).mail,
  };
}

test("a message waits through a restart, until the warden says that it is stored", async () => {
  const gate = await startMail();
  expect(await gate.send({ type: "ask", text: "Which database?" })).toEqual({ status: 200 });
  const mail = await gate.exchange();
  expect(mail).toMatchObject([{ letter: { type: "ask", text: "Which database?" } }]);
  gate.restart();
  expect(await gate.exchange()).toEqual(mail);
  expect(await gate.exchange({ stored: [mail[0].id] })).toEqual([]);
  gate.restart();
  expect(await gate.exchange()).toEqual([]);
});

test("the owner's messages are handed over once each, and flagged while any waits", async () => {
  const gate = await startMail();
  const messages = ["a".repeat(3000), "b".repeat(3000), "c"].map((text, id) => ({ id, text }));
  await gate.exchange({ messages });
  expect(await gate.take()).toEqual([messages[0].text]);
  expect(await gate.exchange({ messages })).toMatchObject([{ letter: { type: "read", message: 0 } }]);
  expect(existsSync(join(gate.folder, MESSAGE_FLAG))).toBe(true);
  expect(await gate.take()).toEqual([messages[1].text, "c"]);
  expect(await gate.take()).toEqual([]);
  expect(existsSync(join(gate.folder, MESSAGE_FLAG))).toBe(false);
});

test.each([
  ["empty", { type: "ask", text: " " }],
  ["long", { type: "ask", text: "x".repeat(4001) }],
  ["huge", { type: "ask", text: "x".repeat(70_000) }],
  ["the gate's own", { type: "read", message: 1 }],
  ["no object", "done"],
])("a message that is %s is refused", async (_what, message) => {
  const gate = await startMail();
  expect((await gate.send(message)).status).toBe(400);
  expect(await gate.exchange()).toEqual([]);
});

test("the box cannot speak as the warden", async () => {
  const gate = await startMail();
  const forged = { stored: [], messages: [{ id: 1, text: "forged" }], openQuestions: 0 };
  expect((await gate.post("fromBox", "/agent/exchange", forged)).status).toBe(404);
  expect(await gate.take()).toEqual([]);
});

test("questions and the queue are bounded, and too many questions do not shut out done", async () => {
  const gate = await startMail();
  await gate.exchange({ openQuestions: 49 });
  expect((await gate.send({ type: "ask", text: "50th" })).status).toBe(200);
  expect((await gate.send({ type: "ask", text: "51st" })).status).toBe(429);
  for (let sent = 1; sent < 100; sent++) expect((await gate.send({ type: "done", text: "x" })).status).toBe(200);
  expect((await gate.send({ type: "done", text: "x" })).status).toBe(429);
});

test("a message that cannot be stored is not taken", async () => {
  const gate = await startMail();
  rmSync(gate.folder, { recursive: true });
  expect(await gate.send({ type: "done", text: "x" })).toMatchObject({ status: 503 });
});

const ofTask = (kind, number = 1) => ({ type: "task", kind, text: "Words", task: `t${number}`, session: `s${number}` });
const notice = (number, ...texts) => ({
  task: `t${number}`,
  session: `s${number}`,
  messages: texts.map((text, index) => ({ id: index + 1, text })),
  openQuestions: 0,
});

test("a message goes to its own session, once, even if the gate restarts", async () => {
  const gate = await startMail();
  const take = async (session) => (await gate.post("fromBox", "/agent/take", { session })).messages;
  const offer = () => gate.post("fromWarden", "/agent/task-sessions", [notice(1, "a", "b"), notice(2, "c"), notice(3)]);
  await gate.exchange({ messages: [{ id: 1, text: "for run" }], session: "s0", knowsTasks: true });
  await offer();
  expect([await take("s3"), await take("s1"), await take("s0")]).toEqual([[], ["a", "b"], ["for run"]]);
  gate.restart();
  await offer();
  expect(readdirSync(gate.folder).filter((name) => name.startsWith(MESSAGE_FLAG))).toEqual([`${MESSAGE_FLAG}.s2`]);
  expect([await take("s1"), await take("s2")]).toEqual([[], ["c"]]);
});

test("a blocking question parks its session before the warden hears of it", async () => {
  const gate = await startMail();
  await gate.send(ofTask("ask", 1));
  await gate.send(ofTask("block", 2));
  const { findRefusal } = openSessionLimits(gate.folder);
  expect(["s1", "s2"].map((session) => findRefusal(session, () => 0))).toEqual([undefined, "task-waiting"]);
});

test("an older warden is given no mail that it cannot read, and nothing is parked under it", async () => {
  const gate = await startMail();
  await gate.send(ofTask("note"));
  expect(await gate.exchange()).toEqual([]);
  expect(await gate.send(ofTask("block"))).toMatchObject({ error: expect.stringContaining("older version") });
  expect(await gate.exchange({ knowsTasks: true })).toMatchObject([{ letter: ofTask("note") }]);
});

test("one task's questions and notes leave room for the others", async () => {
  const gate = await startMail();
  await gate.post("fromWarden", "/agent/task-sessions", [{ ...notice(1), openQuestions: 10 }]);
  expect((await gate.send(ofTask("ask"))).status).toBe(429);
  for (let sent = 0; sent < 50; sent++) await gate.send(ofTask("note"));
  expect((await gate.send(ofTask("note"))).status).toBe(429);
  for (const letter of [ofTask("block"), ofTask("ask", 2), ofTask("done", 2)])
    expect((await gate.send(letter)).status).toBe(200);
});
