import { stripVTControlCharacters } from "node:util";
import { interruption, wasInterrupted } from "../../cli/interruption.ts";
import { note, paint, reportWarning } from "../../cli/output.ts";
import { plainLine } from "../../lib/plain-text.ts";
import type { StepEvent } from "../step-event.ts";
import { runGraph, type Step, type StepOutline, type StepWarning } from "../step-graph.ts";

type Row = StepEvent & { title: string; startedMs?: number; tookMs?: number };
export type StepDisplay = { onEvent(event: StepEvent): void; close(): void };

const STYLES = { pending: "dim", running: "cyan", done: "green", skipped: "yellow", failed: "red" } as const;
const REDRAW_MS = 100;
const PLAIN_PROGRESS_MS = 10_000;

/** A step that Ctrl-C ended has not failed. */
const label = ({ status }: Row) => (status === "failed" && wasInterrupted() ? "aborted" : status).padEnd(8);

function describe({ title, detail, startedMs, tookMs }: Row): string {
  const seconds = (tookMs ?? Date.now() - (startedMs ?? Date.now())) / 1000;
  const time = seconds >= 1 ? ` (${seconds.toFixed(0)} s)` : "";
  return plainLine(`${title}${time}${detail ? `: ${stripVTControlCharacters(detail)}` : ""}`);
}

/** Shows steps on standard error: redrawn in place on a terminal, else as a line for each change. */
export function displaySteps(steps: StepOutline[]): StepDisplay {
  const stream = process.stderr;
  const isLive = stream.isTTY && process.env.TERM !== "dumb" && stream.rows > steps.length;
  const rows = new Map<string, Row>(steps.map(({ id, title }) => [id, { id, title, status: "pending" }]));
  const print = (row: Row) => note(`${label(row)} ${describe(row)}`);

  let drawnRows = 0;
  const redraw = () => {
    const lines = [...rows.values()].map((row) => {
      const text = describe(row).slice(0, Math.max(stream.columns - 10, 0));
      return `${paint(STYLES[row.status], label(row), stream)} ${text}\x1b[K\n`;
    });
    // Wrapping is off meanwhile, since wide characters could still overrun a row.
    stream.write(`${drawnRows > 0 ? `\x1b[${drawnRows}A` : ""}\r\x1b[?7l${lines.join("")}\x1b[?7h`);
    drawnRows = lines.length;
  };
  const printRunning = () => {
    for (const row of rows.values()) if (row.status === "running") print(row);
  };
  const timer = isLive ? setInterval(redraw, REDRAW_MS) : setInterval(printRunning, PLAIN_PROGRESS_MS);

  return {
    onEvent(event) {
      const before = rows.get(event.id);
      if (!before) return;
      const startedMs = before.startedMs ?? (event.status === "running" ? Date.now() : undefined);
      const tookMs = event.status !== "running" && startedMs ? Date.now() - startedMs : undefined;
      const row = { ...event, title: before.title, startedMs, tookMs };
      rows.set(event.id, row);
      if (!isLive && row.status !== before.status) print(row);
    },
    close() {
      clearInterval(timer);
      if (isLive) redraw();
    },
  };
}

/** Runs steps while showing them, and gives how each ended. */
export async function runSteps(steps: Step[]): Promise<StepEvent[]> {
  const display = displaySteps(steps);
  const ends = new Map<string, StepEvent>();
  const onEvent = (event: StepEvent) => {
    ends.set(event.id, event);
    display.onEvent(event);
  };
  const warnings: StepWarning[] = [];
  try {
    await runGraph(steps, { onEvent, onWarning: (warning) => warnings.push(warning), signal: interruption() });
  } finally {
    display.close();
    for (const warning of warnings) reportWarning(warning);
  }
  return [...ends.values()];
}
