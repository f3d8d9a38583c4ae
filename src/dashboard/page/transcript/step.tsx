import { useMemo } from "preact/hooks";
import { plainLine, shortened } from "../../../lib/plain-text.ts";
import { Output, Words } from "../parts/text.tsx";
import type { Step } from "./steps.ts";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

function Fold({ name, text, result, isError }: { name: string; text: string; result?: string; isError?: boolean }) {
  return (
    <details class="fold">
      <summary>
        <strong>{plainLine(shortened(name, 40))}</strong>
        <span class="gist">{plainLine(shortened(text.trim(), 200).replace(/\s+/g, " "))}</span>
        {isError && <span class="badge red">error</span>}
      </summary>
      <Output text={text || "(nothing)"} />
      {result !== undefined && <Output text={result || "(no output)"} />}
    </details>
  );
}

function renderBody({ entry, result }: Step) {
  switch (entry.type) {
    case "prompt":
      return <Fold name="Prompt" text={entry.text} />;
    case "said":
      return (
        <div class="said">
          <Words text={entry.text} />
        </div>
      );
    case "tool":
      return <Fold name={entry.name} text={entry.text} result={result?.text} isError={result?.isError} />;
    case "tool-result":
      return <Fold name="Result" text={entry.text} isError={entry.isError} />;
    case "notice":
      return <p class="dim">{plainLine(entry.text)}</p>;
  }
}

/** An entry never changes, so it is drawn again only when its result comes. */
export function StepView(step: Step) {
  const ms = Date.parse(step.entry.time);
  return useMemo(
    () => (
      <li data-index={step.index}>
        <time dateTime={step.entry.time}>{Number.isNaN(ms) ? "" : CLOCK.format(ms)}</time>
        {renderBody(step)}
      </li>
    ),
    [step.entry, step.result],
  );
}
