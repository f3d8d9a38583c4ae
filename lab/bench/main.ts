import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { reportError, sayJson, sayTable } from "../../src/cli/output.ts";
import { usageFailure } from "../../src/lib/failure.ts";
import { CHECKOUT } from "../layout.ts";
import type { Figure } from "./figure.ts";

const rounded = (value: number) => Number(value.toPrecision(3));

function rowOf({ name, value, about, atMost, atLeast, detail = "" }: Figure): string[] {
  const isMet = value <= (atMost ?? value) && value >= (atLeast ?? value);
  const target = atMost === undefined ? atLeast !== undefined && `>= ${atLeast}` : `<= ${atMost}`;
  return [name, String(rounded(value)), target ? `${target} ${isMet ? "met" : "MISSED"}` : "", about, detail];
}

async function bench(args: string[]): Promise<void> {
  const files = readdirSync(join(CHECKOUT, "lab", "bench", "measures"));
  const known = files.map((file) => basename(file, ".ts"));
  const chosen = args.filter((arg) => arg !== "--json");
  const unknown = chosen.find((name) => !known.includes(name));
  if (unknown) throw usageFailure(`There is no measure "${unknown}".`, `Choose from: ${known.join(", ")}.`);

  const figures: Figure[] = [];
  for (const name of chosen.length > 0 ? chosen : known) {
    console.error(`Measuring: ${name}`);
    const { measure }: { measure(): Promise<Figure[]> } = await import(`./measures/${name}.ts`);
    figures.push(...(await measure()));
  }
  if (args.includes("--json")) sayJson(Object.fromEntries(figures.map(({ name, value }) => [name, rounded(value)])));
  else sayTable([["NAME", "VALUE", "TARGET", "MEASURE", "DETAIL"], ...figures.map(rowOf)]);
}

await bench(process.argv.slice(2)).catch((error) => {
  process.exitCode = reportError(error);
});
