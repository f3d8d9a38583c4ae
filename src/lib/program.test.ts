import { expect, onTestFinished, test } from "vitest";
import { runProgram } from "./program.ts";

test("an abort ends the wait, though the program's child still holds its output", async () => {
  const control = new AbortController();
  const onOutput = (pid) => {
    onTestFinished(() => void process.kill(Number.parseInt(pid, 10)));
    control.abort(new Error("Too slow."));
  };
  const running = runProgram("sh", ["-c", "sleep 600 & echo $!; wait"], { signal: control.signal, onOutput });
  await expect(running).rejects.toThrow("Too slow.");
});
