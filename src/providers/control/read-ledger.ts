import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { LEDGER_FILE, parseLedger, type Spending } from "../spending.ts";

/** The gate's ledger, whether or not the gate runs. Undefined if it cannot be read, which the gate itself reports. */
export function readLedger(engine: Engine, box: string): Promise<Spending | undefined> {
  const reading = engine.box(box).gate.readFile(`${PATHS.ledger}/${LEDGER_FILE}`);
  return reading.then(parseLedger).catch(() => undefined);
}
