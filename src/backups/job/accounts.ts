// Merges a box's accounts into a fresh image's. Files on the volumes are owned by number, so the box's numbers stay.
import type { Accounts } from "../job-task.ts";

type Files = Record<string, string | undefined>;

const parseRows = (text = "") =>
  text
    .split("\n")
    .filter((line) => line.includes(":"))
    .map((line) => line.split(":"));
const formatRows = (rows: string[][]) => rows.map((row) => `${row.join(":")}\n`).join("");
/** The box wrote its own accounts, and `chown` refuses any other number. */
const isId = (id: number) => Number.isInteger(id) && id >= 0 && id < 2 ** 32 - 1;
const named = (rows: string[][], name: string | undefined) => rows.find((row) => row[0] === name);

/** The old rows, then the fresh ones with new names. A fresh id that is taken gives way to the next free one. */
function mergeNumbered(old: string[][], fresh: string[][]) {
  const taken = new Set(old.map((row) => Number(row[2])));
  const reserved = new Set(fresh.map((row) => Number(row[2])));
  const renumbered: [number, number][] = [];
  const added: string[][] = [];
  for (const row of fresh) {
    const [id, existing] = [Number(row[2]), named(old, row[0])];
    let now = existing ? Number(existing[2]) : id;
    if (!existing) {
      while (taken.has(now) || (now !== id && reserved.has(now))) now++;
      taken.add(now);
      added.push(row.with(2, String(now)));
    }
    if (now !== id && isId(now)) renumbered.push([id, now]);
  }
  return { added, renumbered };
}

export function mergeAccounts(old: Files, fresh: Files): Accounts {
  const rows = (name: string) => [parseRows(old[name]), parseRows(fresh[name])] as const;
  const [groups, users] = [mergeNumbered(...rows("group")), mergeNumbered(...rows("passwd"))];
  const groupNow = (id = "") => String(new Map(groups.renumbered).get(Number(id)) ?? id);
  const mergeByName = (name: string) => {
    const [before, now] = rows(name);
    return formatRows([...before, ...now.filter((row) => !named(before, row[0]))]);
  };
  return {
    files: {
      passwd: formatRows([...parseRows(old.passwd), ...users.added.map((row) => row.with(3, groupNow(row[3])))]),
      group: formatRows([...parseRows(old.group), ...groups.added]),
      shadow: mergeByName("shadow"),
      gshadow: mergeByName("gshadow"),
    },
    users: users.renumbered,
    groups: groups.renumbered,
  };
}
