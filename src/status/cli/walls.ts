import { listWallsDown } from "../../config/cli/walls-down.ts";
import { isKilled, KILLED } from "../../kill/control/permit.ts";
import { describePort, listPorts } from "../../policy/ports.ts";
import type { StatusPart } from "./part.ts";

/** The kill switch, walls that are down, and published ports. */
export const wallsPart: StatusPart = async ({ engine, home, installed }) => {
  const killed = isKilled(home);
  const wallsDown = await listWallsDown(engine, installed);
  return {
    json: { killed, wallsDown: wallsDown.names },
    rows: [
      ["Kill switch", killed ? `on, so no box can start. ${KILLED.next}` : ""],
      ...wallsDown.words.map((words): [string, string] => ["Walls down", words]),
      ["Ports", installed ? listPorts(installed.walls).map(describePort).join(", ") : ""],
    ],
  };
};
