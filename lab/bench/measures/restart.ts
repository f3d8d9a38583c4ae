// How long the box is without the web when one of its parts is restarted by hand.
import { type LabBox, startBox } from "../../support/box.ts";
import { docker, succeeds } from "../../support/run.ts";
import { waitFor } from "../../support/wait.ts";
import { type Figure, median } from "../figure.ts";

const PARTS = ["box", "gate", "warden"];
const ROUNDS = 3;

/** From the command, so the time that the part takes to stop is counted. */
async function secondsToRestart(box: LabBox, part: string): Promise<number> {
  const startMs = performance.now();
  await succeeds(docker(["restart", box.container(part)]));
  // The web outlasts the warden, so a warden is back only when it has checked the wiring.
  if (part === "warden")
    await waitFor("the warden", async () => JSON.parse(await succeeds(box.cli(["status", "--json"]))).web);
  const curl = ["curl", "--fail", "--silent", "--max-time", "0.5", "https://web.test/"];
  await waitFor(`the web after the ${part}`, () => succeeds(docker(["exec", box.container(), ...curl])), 60_000);
  return (performance.now() - startMs) / 1000;
}

export async function measure(): Promise<Figure[]> {
  const box = await startBox();
  try {
    const seconds: number[] = [];
    for (const part of PARTS) {
      const times: number[] = [];
      while (times.length < ROUNDS) times.push(await secondsToRestart(box, part));
      seconds.push(median(times));
    }
    return [
      {
        name: "restartSeconds",
        value: Math.max(...seconds),
        about: "from restarting a part until the web answers, worst part",
        atMost: 5,
        detail: PARTS.map((part, index) => `${part} ${seconds[index]?.toFixed(1)} s`).join(", "),
      },
    ];
  } finally {
    await box.destroy();
  }
}
