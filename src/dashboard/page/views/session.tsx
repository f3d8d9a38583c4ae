import type { SessionRecord } from "../../../journal/sessions.ts";
import { plainLine } from "../../../lib/plain-text.ts";
import { Changes } from "../diff/changes.tsx";
import { Facts } from "../parts/layout.tsx";
import { SessionBadge } from "../parts/states.tsx";
import { Time, Words } from "../parts/text.tsx";
import { boxAddress } from "../state/router.ts";
import { TranscriptReader } from "../transcript/reader.tsx";
import { formatCost, formatLength, formatTitle } from "./sessions.tsx";

function Heading({ box, session }: { box: string; session: SessionRecord }) {
  const { id, taskId, startedAt, summary, commits, outcome } = session;
  return (
    <div class="stack">
      <div class="row spread">
        <div class="row">
          <h2 class="large">{formatTitle(session)}</h2>
          <SessionBadge {...session} />
        </div>
        <a class="button small" href={boxAddress(box, "sessions", id, "changes")}>
          See its changes
        </a>
      </div>
      <div class="card padded stack">
        <Facts
          facts={{
            Session: <code>{plainLine(id)}</code>,
            Task: taskId && <a href={boxAddress(box, "tasks", taskId)}>{taskId}</a>,
            Started: <Time at={startedAt} />,
            Length: formatLength(session),
            Cost: formatCost(session),
          }}
        />
        {summary && outcome !== "success" && <Words text={summary} />}
        {commits.length > 0 && (
          <ul class="commits">
            {commits.map((commit) => (
              <li key={commit.id}>
                <code>{plainLine(commit.id.slice(0, 7))}</code> {plainLine(commit.subject)}
              </li>
            ))}
          </ul>
        )}
      </div>
    </div>
  );
}

export function SessionView({ box, id }: { box: string; id: string }) {
  return <TranscriptReader box={box} id={id} heading={(session) => <Heading box={box} session={session} />} />;
}

export function SessionChangesView({ box, id }: { box: string; id: string }) {
  return (
    <>
      <p>
        <a href={boxAddress(box, "sessions", id)}>Back to the session {plainLine(id)}</a>
      </p>
      <Changes box={box} of={id} />
    </>
  );
}
