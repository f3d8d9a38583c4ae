// The model route of a real box, beside a client that holds the key and speaks TLS from the gate's own network
// namespace. Both keep their connection, as Claude Code does.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { GATE_ADDRESS, MODEL_HOST } from "../../../src/box/paths.ts";
import { ADDRESSES } from "../../addresses.ts";
import { CHECKOUT } from "../../layout.ts";
import { MODEL_KEY } from "../../settings.ts";
import { type LabBox, startBox } from "../../support/box.ts";
import { hosts } from "../../support/hosts.ts";
import { lab } from "../../support/lab.ts";
import { docker, succeeds } from "../../support/run.ts";
import { type Figure, median } from "../figure.ts";
import type { Asking } from "../load/ask-model.ts";

const WARM_UP_ROUNDS = 50;
const ROUNDS = 300;

async function clientIn(container: string, asking: Asking) {
  const pid = await succeeds(docker(["inspect", "--format={{.State.Pid}}", container]));
  const program = join(CHECKOUT, "node_modules", ".walledbox-ask-model.mjs");
  const child = spawn("nsenter", [`--net=/proc/${pid}/ns/net`, process.execPath, program, JSON.stringify(asking)], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    timesMs: [] as number[],
    async ask(): Promise<void> {
      child.stdin.write("\n");
      const { value, done } = await lines.next();
      if (done) throw new Error("The model's client ended early.");
      this.timesMs.push(Number(value));
    },
    stop: () => child.kill(),
  };
}

async function addedMs(box: LabBox, bodyBytes: number): Promise<Pick<Figure, "value" | "about" | "detail">> {
  const gate = await clientIn(box.container(), { address: GATE_ADDRESS, host: MODEL_HOST, key: "none", bodyBytes });
  const direct = await clientIn(box.container("gate"), {
    address: ADDRESSES.model,
    host: "api.anthropic.com",
    key: MODEL_KEY,
    bodyBytes,
    caFile: lab.caFile,
  });
  try {
    for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
      for (const client of round % 2 ? [gate, direct] : [direct, gate]) await client.ask();
    }
  } finally {
    for (const client of [gate, direct]) client.stop();
  }

  const gateMs = median(gate.timesMs.slice(WARM_UP_ROUNDS));
  const directMs = median(direct.timesMs.slice(WARM_UP_ROUNDS));
  return {
    value: gateMs - directMs,
    about: `time to the first byte for a ${bodyBytes / 1000} kB request, gate - direct`,
    detail: `${gateMs.toFixed(2)} ms - ${directMs.toFixed(2)} ms`,
  };
}

export async function measure(): Promise<Figure[]> {
  const box = await startBox();
  try {
    const figures = [
      { name: "modelFirstByteAddedMs", ...(await addedMs(box, 100_000)), atMost: 3 },
      { name: "modelLargeFirstByteAddedMs", ...(await addedMs(box, 800_000)) },
    ];
    const { logins } = JSON.parse(await succeeds(box.cli(["status", "--json"])));
    if (!(logins.spend.usd > 0)) throw new Error("The gate metered nothing, so it was not doing its whole job.");
    return figures;
  } finally {
    await box.destroy();
    await hosts.model.reset();
  }
}
