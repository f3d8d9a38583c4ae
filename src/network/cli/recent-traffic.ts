import { text } from "node:stream/consumers";
import { PATHS } from "../../box/paths.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { readStdout } from "../../engine/streams.ts";
import { NET_LOG_FILES, type NetEvent, netEventRecord } from "../net-event.ts";
import tailScript from "./tail-log.sh?raw";

const NET_TAIL_BYTES = 2 * 1024 ** 2;

/** The end of the gate's log, oldest first: about the last 8,000 events. */
export async function readRecentTraffic(engine: Engine, box: Box): Promise<NetEvent[]> {
  const paths = NET_LOG_FILES.slice(0, 2).map((name) => `${PATHS.log}/${name}`);
  const { warden } = engine.box(box.name);
  if (box.parts.warden !== "running")
    return netEventRecord.parseLines((await warden.readFile(paths[0] ?? ""))?.slice(-NET_TAIL_BYTES) ?? "");
  const command = ["sh", "-c", tailScript, "tail", String(NET_TAIL_BYTES), ...paths];
  const { connection } = await warden.startExec({ command });
  return netEventRecord.parseLines(await text(readStdout(connection)));
}
