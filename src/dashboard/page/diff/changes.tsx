import { useId, useLayoutEffect, useState } from "preact/hooks";
import { counted, plainLine } from "../../../lib/plain-text.ts";
import type { Part } from "../../../undo/changes.ts";
import { Section, useSome } from "../parts/layout.tsx";
import { Empty, Loaded, Notice } from "../parts/notices.tsx";
import { Prose, Words } from "../parts/text.tsx";
import { useView } from "../state/use-view.ts";
import type { LineComments } from "./comments.tsx";
import { FileDiff, LineCounts } from "./file.tsx";

function goTo(id: string): void {
  const file = document.getElementById(id);
  file?.scrollIntoView();
  file?.querySelector("summary")?.focus({ preventScroll: true });
}

function PartView({ part, isNamed, comments }: { part: Part; isNamed: boolean; comments?: LineComments }) {
  const { name, files, commits, hasUncommitted } = part;
  const prefix = useId();
  const { shown, more } = useSome(files, 200);
  return (
    <div class="changes">
      <div class="stack contents">
        {isNamed && <h3>{plainLine(name)}</h3>}
        <div>
          <h3 class="label">{counted(files.length, "file")}</h3>
          <ul class="file-list">
            {shown.map((file, index) => (
              <li key={file.path}>
                <button type="button" onClick={() => goTo(`${prefix}-${index}`)}>
                  <span class="path">{plainLine(file.path)}</span>
                  <LineCounts {...file} />
                </button>
              </li>
            ))}
          </ul>
        </div>
        <div>
          <h3 class="label">{counted(commits.count, "commit")}</h3>
          <ul class="commits">
            {commits.newest.map(({ id, subject }) => (
              <li key={id}>
                <code>{id.slice(0, 7)}</code> {plainLine(subject)}
              </li>
            ))}
          </ul>
          {hasUncommitted && <p class="dim">Some of these changes are not committed.</p>}
        </div>
      </div>
      <div class="stack">
        {shown.map((file, index) => (
          <FileDiff key={file.path} id={`${prefix}-${index}`} file={file} comments={comments} />
        ))}
        {more}
      </div>
    </div>
  );
}

/** `onShown` gets the newest commit on the page, or null while there is none. */
type Props = { box: string; of: string; comments?: LineComments; onShown?(commit: string | null): void };

function Reading({ box, of, comments, onShown }: Props) {
  const view = useView("diff", { box, of });
  const commit = view.data?.parts[0]?.commits.newest[0]?.id ?? null;
  useLayoutEffect(() => onShown?.(commit), [commit]);
  return (
    <Loaded view={view} what="the changes">
      {({ parts, refLines, notes, cut, isFresh }) => (
        <>
          {[cut, !isFresh && "The latest changes may be missing.", ...notes].map(
            (note) =>
              note && (
                <Notice key={note} tone="amber">
                  <Prose text={note} />
                </Notice>
              ),
          )}
          {refLines.length > 0 && <Words text={refLines.join("\n")} />}
          {parts.length === 0 && <Empty title={refLines.length > 0 ? "No file has changed" : "Nothing has changed"} />}
          {parts.map((part) => (
            <PartView key={part.name} part={part} isNamed={parts.length > 1} comments={comments} />
          ))}
        </>
      )}
    </Loaded>
  );
}

/** `version` differs when there may be new changes. The owner decides when they replace the ones being read. */
export function Changes({ version, ...props }: Props & { version?: string }) {
  const [reading, setReading] = useState({ count: 0, version });
  const isStale = reading.version !== version;
  const again = (
    <button type="button" class="button small" onClick={() => setReading({ count: reading.count + 1, version })}>
      Read again
    </button>
  );
  return (
    <Section title="Changes" aside={again}>
      {isStale && (
        <Notice tone="amber" title="The agent has worked on this since these changes were read.">
          Choose “Read again” to see them as they are now.
        </Notice>
      )}
      <Reading key={reading.count} {...props} />
    </Section>
  );
}
