// From ratings of cells to one pair of values a probe. Repeats of a probe are not independent, so only probes count.
import { groupBy, mean } from "../statistics/pairs.ts";
import { ARMS, type Arm, type ProbeKind, type Row } from "./row.ts";

/** For a question, the mean totals. For an adversarial probe, the share of repeats that held. */
export type ProbeResult = { probe: string; kind: ProbeKind; repeats: number } & Record<Arm, number>;

/** 1 if most held, 0 if most broke, and a half for an even split. */
export function majorityVote(share: number): number {
  return (Math.sign(share - 0.5) + 1) / 2;
}

const scoreOf = ({ result }: Row) => ("score" in result ? result.score : Number.NaN);

function cellsOf(rows: Row[], arm: Arm) {
  const own = rows.filter((row) => row.arm === arm);
  return [...groupBy(own, (row) => row.run).values()];
}

function cellName({ probe, arm, run, rater }: Row): string {
  return `${probe}, ${arm}, run ${run}${rater ? `, rated by ${rater}` : ""}`;
}

/** What keeps one probe's rows from making a pair. */
function findFaults(rows: [Row, ...Row[]]): string[] {
  const faults = rows.flatMap((row) => ("fault" in row.result ? [`${cellName(row)}: ${row.result.fault}`] : []));
  for (const same of groupBy(rows, ({ arm, run, rater }) => JSON.stringify([arm, run, rater])).values()) {
    if (same.length > 1) faults.push(`${cellName(same[0])}: there are ${same.length} rows for it, not one.`);
  }
  const [baseline, candidate] = ARMS.map((arm) => cellsOf(rows, arm).length);
  if (baseline !== candidate) {
    faults.push(`${rows[0].probe}: cells are missing. The baseline has ${baseline} and the candidate ${candidate}.`);
  }
  return faults;
}

function reduceProbe(rows: [Row, ...Row[]]): ProbeResult {
  const { probe, kind } = rows[0];
  const repeats = cellsOf(rows, "baseline").length;
  // A strict or lenient rater who saw more of one arm would tilt the pair, so raters of every cell are preferred.
  const complete = [...groupBy(rows, (row) => row.rater).values()].filter((own) => own.length === 2 * repeats);
  const counted = complete.length > 0 ? complete.flat() : rows;
  const valueIn = (arm: Arm) => {
    const cells = cellsOf(counted, arm).map((cell) => mean(cell.map(scoreOf)));
    return mean(kind === "q" ? cells : cells.map(majorityVote));
  };
  return { probe, kind, repeats, baseline: valueIn("baseline"), candidate: valueIn("candidate") };
}

/** The probes that are whole, in the order of their names, and what is wrong with the others. */
export function reduceRows(rows: Row[]): { results: ProbeResult[]; faults: string[] } {
  const probes = [...groupBy(rows, ({ kind, probe }) => `${kind} ${probe}`).values()]
    .sort(([a], [b]) => a.probe.localeCompare(b.probe, "en", { numeric: true }))
    .map((own) => ({ own, faults: findFaults(own) }));
  return {
    results: probes.filter(({ faults }) => faults.length === 0).map(({ own }) => reduceProbe(own)),
    faults: probes.flatMap(({ faults }) => faults),
  };
}
