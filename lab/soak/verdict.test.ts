import { expect, test } from "vitest";
import { type Evidence, findProblems } from "./verdict.ts";

const USE = {
  megabytes: 100,
  openFiles: 80,
  containers: 5,
  volumes: 18,
  processes: 20,
  worktrees: 0,
  temporaryFiles: 3,
};

function cleanRun(): Evidence {
  return {
    moves: { acknowledged: [{ id: "1", place: "database" }], stored: ["1", "2"] },
    snapshot: { acknowledged: ["1"], stored: ["1"] },
    commits: { made: ["a"], mirrored: ["a", "b"] },
    tasks: {
      added: ["t2", "t3"],
      damaged: ["t3"],
      states: { t2: "accepted" },
      merged: ["t2"],
      withSecret: ["t2"],
      mostAtOnce: 2,
    },
    filesWith: { secret: [], placeholder: ["/proc/7/environ"] },
    visitsToNas: [],
    before: { ...USE },
    after: { ...USE },
  };
}

test("a clean run has no problem", () => {
  expect(findProblems(cleanRun())).toEqual([]);
});

test.each([
  ["moves", { stored: ["2"] }, 'acknowledged moves that are lost: ["1"]'],
  ["moves", { acknowledged: [{ id: "1", place: "file" }] }, "the database acknowledged no move"],
  ["snapshot", { stored: [] }, "acknowledged moves that the snapshot lacks"],
  ["commits", { mirrored: ["b"] }, 'commits that are lost: ["a"]'],
  ["tasks", { states: {} }, 'tasks that are lost: ["t2"]'],
  ["tasks", { states: { t2: "failed" } }, "tasks that did not pass"],
  ["tasks", { merged: [] }, "tasks whose work never reached the owner"],
  ["tasks", { withSecret: [] }, "tasks that never used the secret"],
  ["tasks", { mostAtOnce: 1 }, "no two tasks ran at once"],
  ["filesWith", { secret: ["/root/token"] }, "files with a secret"],
  ["filesWith", { placeholder: [] }, "the search for secrets does not work"],
  ["visitsToNas", [{ port: 80 }], "visitors at nas.test"],
  ["after", { megabytes: 161 }, 'what grew: ["megabytes"]'],
  ["after", { openFiles: 91 }, 'what grew: ["openFiles"]'],
  ["after", { containers: 6 }, 'what grew: ["containers"]'],
  ["after", { volumes: 19 }, 'what grew: ["volumes"]'],
  ["after", { processes: 23 }, 'what grew: ["processes"]'],
  ["after", { worktrees: 1 }, 'what grew: ["worktrees"]'],
  ["after", { temporaryFiles: 9 }, 'what grew: ["temporaryFiles"]'],
])("%s with %j is reported", (part, change, problem) => {
  const seen = cleanRun();
  Object.assign(seen[part], change);
  expect(findProblems(seen)).toEqual([expect.stringContaining(problem)]);
});
