// The lines here are those of release 0.1.0, which a running warden or an older CLI may still speak.
import { mkdtempSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { BRING_UP_BOX, HELLO } from "../box/warden-protocol.ts";
import { LAST_BEAT, TOKEN_ACCOUNT } from "../heartbeat/protocol.ts";
import { Failure } from "../lib/failure.ts";
import { implement } from "../lib/rpc.ts";
import { serveControl } from "./rpc-server.ts";

const STEP = { type: "step", event: { id: "gate", status: "done" } };
const END = { type: "end" };
const failure = (cause) => ({ type: "failure", failure: expect.objectContaining({ cause }) });
const UNKNOWN = [failure("The box's warden is another version of walledbox.")];

const handlers = [
  implement(HELLO, ({ engineId }) => {
    if (engineId !== "ours") throw new Failure("Not ours.");
  }),
  implement(BRING_UP_BOX, (_, reply) => void reply(STEP)),
  implement(LAST_BEAT, () => ({ outcome: "off" })),
  implement(TOKEN_ACCOUNT, () => ({ outcome: "sent" })),
];

test.each([
  ['{"type":"hello","engineId":"ours"}', [END]],
  ['{"type":"hello","engineId":"other"}', [failure("Not ours.")]],
  ['{"type":"bring-up"}', [STEP, END]],
  ['{"type":"heartbeat","request":{"type":"stopping"}}', [{ type: "result", value: { outcome: "off" } }, END]],
  ['{"type":"heartbeat","request":{"type":"whose-token"}}', [{ type: "result", value: { outcome: "sent" } }, END]],
  ['{"type":"heartbeat","request":{"type":"new"}}', UNKNOWN],
  ['{"type":"hello"}', UNKNOWN],
  ['{"type":"constructor"}', UNKNOWN],
  ["null", UNKNOWN],
  ["{", UNKNOWN],
])("the warden answers %s", async (line, replies) => {
  const folder = mkdtempSync(join(tmpdir(), "walledbox-test-"));
  const server = serveControl(join(folder, "socket"), async () => handlers);
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });
  const socket = connect(join(folder, "socket"));
  socket.write(`${line}\n`);
  expect(
    (await text(socket))
      .trim()
      .split("\n")
      .map((reply) => JSON.parse(reply)),
  ).toEqual(replies);
});
