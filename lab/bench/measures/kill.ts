import * as z from "zod";
import { connectApi } from "../../../src/engine/api.ts";
import { formatSize } from "../../../src/lib/size.ts";
import { type LabBox, startBox } from "../../support/box.ts";
import { lab } from "../../support/lab.ts";
import { docker, succeeds, walledbox } from "../../support/run.ts";
import { waitFor } from "../../support/wait.ts";
import { type Figure, median } from "../figure.ts";

const ROUNDS = 3;
const PROCESSES = 512;
// The writer goes over the same 256 MiB again and again, so it is as fast as the disk and cannot fill it.
const WRITER = `open F, ">/tmp/written"; $block = "x" x 2**20; for (;;) { sysseek F, 0, 0; syswrite F, $block for 1..256; F->sync }`;
// Each process takes memory of its own, so that together they want about all there is.
const FORK_LOOP = `for (;;) { $pid = fork; $own = "x" x (700_000 + $$ % 2) if defined $pid && !$pid }`;

const statsSchema = z.object({
  pids_stats: z.object({ current: z.number() }),
  memory_stats: z.object({ usage: z.number(), limit: z.number() }),
});

async function overload(box: LabBox): Promise<string> {
  const engine = await connectApi({ host: lab.variables.DOCKER_HOST });
  await succeeds(box.wreck(`(perl -MIO::Handle -e '${WRITER}' & sleep 1; perl -e '${FORK_LOOP}') >/dev/null 2>&1 &`));
  async function look() {
    const query = { stream: false, "one-shot": true };
    const stats = statsSchema.parse((await engine.call("GET", `/containers/${box.container()}/stats`, { query })).body);
    const [{ current }, { usage, limit }] = [stats.pids_stats, stats.memory_stats];
    return current >= PROCESSES * 0.9 && usage >= limit * 0.95 && `${current} processes, ${formatSize(usage)}`;
  }
  return waitFor("the box to be at its caps", look, 180_000);
}

export async function measure(): Promise<Figure[]> {
  const limits = { cpus: 1, memory: "512 MiB", processes: PROCESSES };
  const box = await startBox({ walls: { limits, storage: { budget: "1 GiB" } } });
  const seconds: number[] = [];
  let load = "";
  try {
    while (seconds.length < ROUNDS) {
      await succeeds(box.cli(["start"]));
      load = await overload(box);
      const beganAtMs = performance.now();
      await succeeds(walledbox(["kill"]));
      seconds.push((performance.now() - beganAtMs) / 1000);
      const left = await succeeds(docker(["ps", "--format={{.Names}}"]));
      if (left) throw new Error(`kill left these running: ${left}`);
      await succeeds(walledbox(["release"]));
    }
  } finally {
    await walledbox(["release"]);
    await box.destroy();
  }
  return [
    {
      name: "killSeconds",
      value: Math.max(...seconds),
      atMost: 3,
      about: "`kill` under a fork loop, full memory and a fast writer",
      detail: `slowest of ${ROUNDS}, median ${median(seconds).toFixed(2)}; ${load}`,
    },
  ];
}
