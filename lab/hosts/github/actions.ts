import { basename } from "node:path";
import { crc32 } from "node:zlib";
import type { Repository } from "./world.ts";

export const LOG_STORE = "results-receiver.actions.githubusercontent.com";

const TIME = "2026-01-01T00:00:00Z";
const LOG = `${TIME} 3 tests passed in the lab\n`;
const FINISHED = { status: "completed", conclusion: "success", started_at: TIME, completed_at: TIME };

/** A zip archive of one file, stored as it is. */
function zipOf(path: string, text: string): Buffer {
  const [name, data] = [Buffer.from(path), Buffer.from(text)];
  const shared = Buffer.alloc(26);
  shared.writeUInt16LE(20, 0);
  shared.writeUInt32LE(crc32(data), 10);
  shared.writeUInt32LE(data.length, 14);
  shared.writeUInt32LE(data.length, 18);
  shared.writeUInt16LE(name.length, 22);
  const file = Buffer.concat([Buffer.from("PK\x03\x04"), shared, name, data]);
  const directory = Buffer.concat([Buffer.from("PK\x01\x02\x14\0"), shared, Buffer.alloc(14), name]);
  const end = Buffer.concat([Buffer.from("PK\x05\x06\0\0\0\0\x01\0\x01\0"), Buffer.alloc(10)]);
  end.writeUInt32LE(directory.length, 12);
  end.writeUInt32LE(file.length, 16);
  return Buffer.concat([file, directory, end]);
}

export const runLogArchive = () => zipOf("test/1_Run the tests.txt", LOG);

/** The Actions API's reads, by path. Every repository has had one run, of its first workflow. */
export function actionsOf({ fullName, workflows: paths, defaultBranch }: Repository): Record<string, object> {
  const workflows = paths.map((path, at) => ({ id: at + 1, name: basename(path, ".yml"), path, state: "active" }));
  const run = {
    ...FINISHED,
    id: 1,
    workflow_id: 1,
    display_title: "Begin",
    event: "push",
    head_branch: defaultBranch,
    created_at: TIME,
    updated_at: TIME,
    run_started_at: TIME,
    jobs_url: `https://api.github.com/repos/${fullName}/actions/runs/1/jobs`,
  };
  const job = {
    ...FINISHED,
    id: 1,
    run_id: 1,
    name: "test",
    steps: [{ ...FINISHED, name: "Run the tests", number: 1 }],
  };
  return {
    "actions/workflows": { total_count: workflows.length, workflows },
    "actions/workflows/1": workflows[0] ?? {},
    "actions/runs": { total_count: 1, workflow_runs: [run] },
    "actions/runs/1": run,
    "actions/runs/1/artifacts": { total_count: 0, artifacts: [] },
    "actions/runs/1/jobs": { total_count: 1, jobs: [job] },
  };
}
