import { afterEach, expect, test, vi } from "vitest";
import { main, programWith } from "./main.ts";
import { explainUnknownCommand } from "./mistakes.ts";

const program = await programWith((name) => name === "task");

afterEach(() => {
  vi.restoreAllMocks();
  process.exitCode = undefined;
});

test.each([
  ["init", "start --repo ."],
  ["merge t1", "walledbox pull t1"],
  ["accept t1", "walledbox task accept"],
  ["task add Fix the parser", "put it in quotes"],
])("`walledbox %s` is answered with a next step", async (line, advice) => {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  await main(line.split(" "));
  expect([process.exitCode, write.mock.calls.at(-1)[0]]).toEqual([2, expect.stringContaining(advice)]);
});

test("no real command is taken for a mistake", async () => {
  const names = program.commands.flatMap((command) => [command.name(), ...command.aliases()]);
  expect(names.filter(explainUnknownCommand)).toEqual([]);
});
