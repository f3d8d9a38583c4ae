import { imageFor } from "../../../src/box/control/image-steps.ts";
import { PATIENCE_MS, reported } from "../../support/backups.ts";
import { type LabBox, startBox } from "../../support/box.ts";
import { docker, succeeds } from "../../support/run.ts";
import type { Figure } from "../figure.ts";

const makeFiles = (from: number, to: number) =>
  `python3 -c 'import os\nfor n in range(${from}, ${to}):\n  os.makedirs(f"/srv/{n // 200}", exist_ok=True); open(f"/srv/{n // 200}/{n}", "w").write(f"{n} " * 40)'`;

/** A second run of restic alone, over the same volumes and after the same small change. */
async function bareResticSeconds(box: LabBox): Promise<number> {
  const mounts = ["workspace", "root", "home", "srv", "var"].map(
    (volume) => `--volume=${box.container(volume)}:/data/${volume}`,
  );
  const script = `r="restic --quiet --insecure-no-password --repo /tmp/repository"; $r init; $r backup /data; date >/data/srv/changed
    began=$(date +%s%N); $r backup /data; echo $(($(date +%s%N) - began))`;
  return (
    Number(await succeeds(docker(["run", "--rm", "--network=none", ...mounts, imageFor([]), "sh", "-ec", script]))) /
    1e9
  );
}

export async function measure(): Promise<Figure[]> {
  const box = await startBox();
  const snapshotAfter = async (line: string) => {
    await succeeds(box.sh(line, { timeoutMs: PATIENCE_MS }));
    return reported(box, "snapshot");
  };
  try {
    await snapshotAfter(makeFiles(0, 30_000));
    const changed = await snapshotAfter("date >/srv/changed");
    const unchanged = await snapshotAfter("true");
    const bare = await bareResticSeconds(box);
    const large = await snapshotAfter(makeFiles(30_000, 300_000));
    return [
      {
        name: "snapshotPauseSeconds",
        value: Math.max(changed.pauseSeconds, unchanged.pauseSeconds),
        atMost: 3,
        about: "how long a box of 30,000 files is paused",
      },
      { name: "snapshotPauseSecondsLarge", value: large.pauseSeconds, about: "the same with 300,000 files" },
      {
        name: "snapshotVsRestic",
        value: changed.volumesSeconds / bare,
        atMost: 1.5,
        about: "saving a little-changed box's volumes, beside one bare restic run",
        detail: `${changed.volumesSeconds.toFixed(1)} s and ${bare.toFixed(1)} s`,
      },
      {
        name: "snapshotUnchangedMb",
        value: unchanged.storedBytes / 1e6,
        atMost: 10,
        about: "what a snapshot of an unchanged box stores",
      },
    ];
  } finally {
    await box.destroy();
  }
}
