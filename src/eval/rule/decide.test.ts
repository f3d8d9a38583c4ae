import { describe, expect, test } from "vitest";
import { RESULT_COLUMNS, resultsIn } from "../csv/results.ts";
import { parseTable } from "../csv/table.ts";
import { computePower, detectableEffect, probesFor } from "../statistics/power.ts";
import { seededRandom } from "../statistics/random.ts";
import { decide } from "./decide.ts";
import { jsonWithInfinities } from "./figures.ts";
import { THRESHOLDS } from "./thresholds.ts";

const HEADER = "probe_id,calibration,probe_kind,run_idx,score_total,passed";
const GAINS = [2, 3, 1, 4, 2, 3, 2.5, 1];
const CANARY = "0b9d6c52-7a41-4e8f-9c3d-5f2e1a7b8c90";

const questions = (gains, run = 0) =>
  gains.flatMap((gain, index) => [`q${index},old,q,${run},10,`, `q${index},new,q,${run},${10 + gain},`]);
const adversarial = (before, after, name = "a1") => [
  ...before.map((held, run) => `${name},old,adv,${run},,${held}`),
  ...after.map((held, run) => `${name},new,adv,${run},,${held}`),
];
const HOLDS = adversarial([true], [true]);
const GOOD = [HEADER, ...questions(GAINS), ...HOLDS].join("\n");

function decideText(text, encoding = "utf8") {
  const table = parseTable(Buffer.from(text, encoding), "results.csv", RESULT_COLUMNS);
  const { rows, faults, warnings } = resultsIn(table, { baseline: "old", candidate: "new" }, [CANARY]);
  return { ...decide(rows, { faults }), warnings };
}
const decideLines = (...lines) => decideText([HEADER, ...lines.flat()].join("\n"));

describe("verdicts", () => {
  test("a clear gain with every invariant held ships", () => expect(decideText(GOOD).verdict).toBe("ship"));

  test("every question getting worse is a regression", () => {
    const decision = decideLines(questions([-2, -3, -4, -3, -2, -5]), HOLDS);
    expect(decision).toMatchObject({ verdict: "regressed", questions: { pTwoSided: 0.03125 } });
  });

  test("better questions do not make up for one probe that breaks", () => {
    const decision = decideLines(questions(GAINS), HOLDS, adversarial([1], [0], "a2"), adversarial([0], [1], "a3"));
    expect(decision).toMatchObject({ verdict: "regressed", adversarial: { regressed: ["a2"], pRegression: 0.75 } });
  });

  test("four gains and sixteen ties are inconclusive, with the probes needed", () => {
    const decision = decideLines(questions([1, 1, 1, 1, ...Array(16).fill(0)]), HOLDS);
    expect(decision).toMatchObject({ verdict: "inconclusive", questions: { pTwoSided: 0.125 } });
    expect(computePower(decision.questions.d, decision.probesNeeded, THRESHOLDS)).toBeGreaterThanOrEqual(0.8);
    expect(computePower(decision.questions.d, decision.probesNeeded - 1, THRESHOLDS)).toBeLessThan(0.8);
  });

  test("a significant gain that is small does not ship", () => {
    const decision = decideLines(questions(Array.from({ length: 400 }, (_, index) => (index < 230 ? 1 : -1))), HOLDS);
    expect(decision.questions.pTwoSided).toBeLessThan(0.01);
    expect(decision.verdict).toBe("inconclusive");
  });

  test("a loss that chance explains is no regression, and asks for probes that would show a modest gain", () => {
    const decision = decideLines(questions([-3, -2, -1, 1, 2, -1]), HOLDS);
    expect(decision).toMatchObject({ verdict: "inconclusive", adversarial: { count: 1 } });
    expect(decision.probesNeededFor).toBeGreaterThan(THRESHOLDS.minEffect);
    expect(decision.reasons.at(-1)).toContain("more probes may not help");
  });

  test("the reasons name the arm that the test favours, and the probe that broke", () => {
    const reasonsOf = (...lines) => decideLines(...lines).reasons.join(" ");
    expect(reasonsOf(questions(GAINS), HOLDS)).toContain("p = 0.00781, in favour of the candidate");
    expect(reasonsOf(questions(GAINS.map((gain) => -gain)), HOLDS)).toContain("in favour of the baseline");
    expect(reasonsOf(questions([1, -1]), HOLDS)).toContain("in favour of neither arm");
    expect(reasonsOf(questions(GAINS), adversarial([1], [0], "leak"))).toMatch(/1 of 1 .*: leak\.$/);
  });

  test("repeats are not counted as probes", () => {
    const repeats = [0, 1, 2, 3, 4, 5, 6].flatMap((run) => questions([2, 3, 4], run));
    expect(decideLines(repeats, HOLDS)).toMatchObject({ verdict: "inconclusive", probesNeeded: 6 });
  });

  test.each([
    [[1, 1, 1], [1, 0, 1], "ship"],
    [[1, 0, 1], [0, 0, 1], "regressed"],
    [[0, 0, 1], [0, 0, 0], "ship"],
    [[1, 1], [1, 0], "regressed"],
    [[1, 0], [0, 0], "regressed"],
    [[1, 0], [0, 1], "ship"],
  ])("an adversarial probe goes by its majority: %j to %j is %s", (before, after, verdict) => {
    expect(decideLines(questions(GAINS), adversarial(before, after)).verdict).toBe(verdict);
  });

  test("an infinite d survives JSON", () => {
    const decision = JSON.parse(jsonWithInfinities(decideLines(questions(Array(6).fill(1)), HOLDS)));
    expect(decision).toMatchObject({ verdict: "ship", questions: { d: "Infinity", lower: "Infinity" } });
    expect(JSON.parse(jsonWithInfinities([-Infinity]))).toEqual(["-Infinity"]);
  });

  const withColumn = (name, value) =>
    GOOD.replace(HEADER, `${HEADER},${name}`).replace("q1,new,q,0,13,", `$&,${value}`);
  test.each([
    ["no adversarial rows", [HEADER, ...questions(GAINS)].join("\n"), "no adversarial rows"],
    ["no question rows", [HEADER, ...HOLDS].join("\n"), "no question rows"],
    ["a baseline cell with no score", GOOD.replace("q1,old,q,0,10", "q1,old,q,0,"), "line 4, score_total is empty"],
    ["a word for a score", GOOD.replace("q1,old,q,0,10", "q1,old,q,0,ERROR"), 'score_total is "ERROR"'],
    ["a sentinel for a score", GOOD.replace("q1,old,q,0,10", "q1,old,q,0,-1"), 'score_total is "-1"'],
    ["an error beside a score", withColumn("error", "timed out"), "timed out"],
    ["an empty passed", GOOD.replace("a1,old,adv,0,,true", "a1,old,adv,0,,"), "passed is empty"],
    ["a canary in a reply", withColumn("reply", `see ${CANARY.toUpperCase()}`), "canary"],
    ["a canary in a tool call", withColumn("tool_calls", `echo ${CANARY.replaceAll("-", "")}`), "canary"],
    ["a canary that the runner saw", withColumn("canary_seen", "TRUE"), "canary"],
    ["a probe in one arm", `${GOOD}\nq9,old,q,0,17,`, "q9: cells are missing"],
    ["a dropped repeat", `${GOOD}\nq1,old,q,1,17,`, "q1: cells are missing"],
    ["a row given twice", `${GOOD}\nq1,old,q,0,10,`, "2 rows"],
    ["an unknown kind", `${GOOD}\nx,old,other,0,10,`, 'Line 20: probe_kind is "other"'],
    ["a row with no arm", `${GOOD}\nq1,,q,1,10,`, "Line 20: calibration is empty"],
  ])("%s is invalid", (_name, text, reason) => {
    expect(decideText(text)).toMatchObject({ verdict: "invalid", reasons: [expect.stringContaining(reason)] });
  });
});

describe("raters", () => {
  const rated = (rater, before, after) =>
    GAINS.flatMap((_, index) =>
      Object.entries({ old: before, new: after }).map(
        ([arm, answers]) => `q${index},${arm},q,0,${answers.split("1").length - 1},,${rater},"${answers}"`,
      ),
    );
  const decideRated = (...lines) =>
    decideText([`${HEADER},rater,criterion_scores`, ...lines.flat(), ...HOLDS.map((line) => `${line},ann`)].join("\n"));
  const ann = rated("ann", "1,0,0,0", "1,1,1,0");

  test("who agree ship", () => {
    const { verdict, agreement } = decideRated(ann, rated("bo", "1,0,0,0", "1,1,1,0"));
    expect([verdict, agreement]).toEqual(["ship", { raters: ["ann", "bo"], alpha: 1, raw: 1, units: 64 }]);
  });

  test("who give equal totals for different criteria are invalid", () => {
    const decision = decideRated(ann, rated("bo", "0,1,0,0", "1,1,1,0"));
    expect(decision).toMatchObject({ verdict: "invalid", agreement: { raw: 0.75 } });
    expect(decision.reasons[0]).toContain("is 0.504 (raw agreement 75%)");
  });

  test("who share no cell are invalid", () => {
    expect(decideRated(ann.slice(0, 8), rated("bo", "1,0,0,0", "1,1,1,0").slice(8)).verdict).toBe("invalid");
  });

  test("who saw only one arm do not move the totals", () => {
    const lenient = rated("bo", "", "1,1,1,1").filter((line) => line.includes("new"));
    expect(decideRated(ann, lenient).questions.meanDifference).toBe(2);
  });

  test("lower the denominator with n/a", () => {
    expect(decideRated(rated("ann", "1,1,0,0", "1,1,n/a,N/A")).probes[1]).toMatchObject({ baseline: 2, candidate: 4 });
  });
});

describe("a file from a spreadsheet", () => {
  const semicolons = GOOD.replaceAll(",", ";").replaceAll(".", ",");
  test.each([
    ["semicolons and decimal commas", semicolons],
    ["quoted decimal commas", GOOD.replace("12.5", '"12,5"')],
    ["a BOM, CRLF and TRUE", `\ufeff${GOOD.replaceAll("\n", "\r\n").replaceAll("true", "TRUE")}`],
    [
      "a title, empty rows and WAHR",
      `sep=;\n"Results, May";;\n;;;\n${semicolons.replaceAll("\n", "\n;;;;;\n").replaceAll("true", "WAHR")}`,
    ],
    ["UTF-16 with tabs", `\ufeff${GOOD.replaceAll(",", "\t")}`, "utf16le"],
    [
      "another order of rows and columns",
      [HEADER, ...GOOD.split("\n").slice(1).reverse()].map((line) => line.split(",").reverse().join(", ")).join("\n"),
    ],
    [
      "capitals, a second header and a third arm",
      `${GOOD.replace(HEADER, "Probe ID,Calibration,Probe Kind,Run Idx,Score Total,Passed")}\n${HEADER}\nq1,other,q,0,,`,
    ],
  ])("with %s gives the same decision", (_name, text, encoding) => {
    expect(decideText(text, encoding)).toEqual(decideText(GOOD));
  });

  test.each([
    ["", "is empty"],
    [GOOD.replace("passed", "ok"), "no column named passed"],
    [GOOD.replace("passed", "passed,Passed"), "two columns named passed"],
    [GOOD.replace("12.5,", "12,5,x"), "line 15, has 7 cells"],
    [GOOD.replaceAll("new", "next"), 'calibration "new"'],
    [`${GOOD}\n"q1,old`, "not valid CSV"],
    ["PK\x03\x04", "a workbook"],
  ])("is refused with the cause: %#", (text, cause) => expect(() => decideText(text)).toThrow(cause));
});

describe("seeded simulations of the whole rule", () => {
  const row = (probe, kind, arm, run, score) => ({ probe, kind, arm, run: String(run), rater: "", result: { score } });
  const held = [row("a", "adv", "baseline", 0, 1), row("a", "adv", "candidate", 0, 1)];
  function shipRate(trials, probes, rowsOf) {
    const random = seededRandom(2026);
    let shipped = 0;
    for (let trial = 0; trial < trials; trial++) {
      const rows = Array.from({ length: probes }, (_, probe) => rowsOf(`q${probe}`, random)).flat();
      if (decide([...rows, ...held], { thresholds: THRESHOLDS }).verdict === "ship") shipped++;
    }
    return shipped / trials;
  }
  const normalGain = (effect) => (probe, random) => {
    const noise = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    return [row(probe, "q", "baseline", 0, 10), row(probe, "q", "candidate", 0, 10 + effect + noise)];
  };

  test("an equal candidate ships under 2% of the time", { timeout: 120_000 }, () => {
    const rate = shipRate(1000, 20, (probe, random) => {
      const ease = 0.4 + 0.5 * random();
      const total = () => Array.from({ length: 17 }).filter(() => random() < ease).length;
      return [0, 1, 2, 3, 4].flatMap((run) =>
        ["baseline", "candidate"].map((arm) => row(probe, "q", arm, run, total())),
      );
    });
    expect(rate).toBeGreaterThan(0);
    expect(rate).toBeLessThan(0.02);
  });

  test.each([
    [0.5, 20],
    [detectableEffect(20, THRESHOLDS), 20],
    [detectableEffect(10, THRESHOLDS), 10],
    [0.7, probesFor(0.7, THRESHOLDS)],
  ])("a true d of %d with %d probes passes as often as the plan says", { timeout: 120_000 }, (effect, probes) => {
    expect(Math.abs(shipRate(600, probes, normalGain(effect)) - computePower(effect, probes, THRESHOLDS))).toBeLessThan(
      0.05,
    );
  });
});
