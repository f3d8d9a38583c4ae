import { expect, test } from "vitest";
import { sessionProcesses } from "./session-processes.ts";

const running = (id, parent, environ = "") => ({ id, status: `State:\tS\nPPid:\t${parent}\n`, limits: "", environ });
const processes = [
  running(2, 1, "A=1\0WALLEDBOX_SESSION=one\0"),
  running(3, 2),
  running(4, 1, "WALLEDBOX_SESSION=one-more\0"),
  running(5, 1),
];

test("ending one session spares the others that run beside it", () => {
  expect(sessionProcesses(processes, "one")).toEqual([2, 3]);
  expect(sessionProcesses(processes).sort()).toEqual([2, 3, 4]);
});
