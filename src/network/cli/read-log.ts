import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { readFrames } from "../../engine/streams.ts";
import followScript from "../../journal/cli/follow-files.sh?raw";
import { readLines } from "../../lib/lines.ts";
import { NET_LOG_FILES, type NetEvent, netEventRecord } from "../net-event.ts";

const MAX_LINE_BYTES = 16 * 1024;

/** The log, newest first, reading older files only as they are needed. It works on a stopped box. */
export async function readLog(engine: Engine, box: string) {
  const read = async (name: string) => (await engine.box(box).warden.readFiles(`${PATHS.log}/${name}`)).get(name);
  const newest = (await read(NET_LOG_FILES[0])) ?? Buffer.alloc(0);
  const bytesRead = newest.lastIndexOf("\n") + 1;

  async function* events(): AsyncGenerator<NetEvent> {
    for (const name of NET_LOG_FILES) {
      const file = name === NET_LOG_FILES[0] ? newest.subarray(0, bytesRead) : await read(name);
      if (!file) return;
      for (const line of file.toString().split("\n").reverse()) yield* netEventRecord.parseLines(line);
    }
  }

  return { events: events(), bytesRead };
}

/** The events after the first `offset` bytes, as they happen, until the box stops. */
export async function* followLog(engine: Engine, box: string, offset: number): AsyncGenerator<NetEvent> {
  const command = ["sh", "-c", followScript, "follow", `--bytes=+${offset + 1}`, `${PATHS.log}/${NET_LOG_FILES[0]}`];
  const { connection } = await engine.box(box).warden.startExec({ command });
  async function* output() {
    for await (const { stream, data } of readFrames(connection)) if (stream === "stdout") yield data;
  }
  for await (const line of readLines(output(), MAX_LINE_BYTES)) yield* netEventRecord.parseLines(line);
}
