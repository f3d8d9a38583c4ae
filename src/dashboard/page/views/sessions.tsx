import type { SessionRecord } from "../../../journal/sessions.ts";
import { formatDuration } from "../../../lib/duration.ts";
import { counted, plainLine, shortened } from "../../../lib/plain-text.ts";
import { dollars } from "../../../providers/dollars.ts";
import type { SessionPage } from "../../views.ts";
import { Section, Table } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/notices.tsx";
import { SessionBadge } from "../parts/states.tsx";
import { Time } from "../parts/text.tsx";
import { address, boxAddress, numberParameter, parameter } from "../state/router.ts";
import { useView } from "../state/use-view.ts";

export const formatTitle = ({ task, kind }: SessionRecord) =>
  plainLine(shortened(task.trim().split("\n", 1)[0] || kind, 120));
export const formatLength = ({ startedAt, endedAt }: SessionRecord) =>
  endedAt && formatDuration(Math.max(Date.parse(endedAt) - Date.parse(startedAt), 0));
export const formatCost = ({ costUsd }: SessionRecord) => (costUsd === null ? undefined : dollars(costUsd));

function Pages({ page, pages, task }: SessionPage & { task?: string }) {
  const link = (label: string, to: number) =>
    to >= 1 &&
    to <= pages &&
    to !== page && (
      <a class="button" href={`?${new URLSearchParams({ ...(task && { task }), page: String(to) })}`}>
        {label}
      </a>
    );
  if (pages <= 1) return null;
  return (
    <div class="row pages">
      {link("Newest", 1)}
      {link("Newer", page - 1)}
      <span class="dim">
        Page {page} of {pages}
      </span>
      {link("Older", page + 1)}
      {link("Oldest", pages)}
    </div>
  );
}

export function SessionsView({ box }: { box: string }) {
  address.use();
  const task = parameter("task");
  const view = useView("sessions", { box, task, page: numberParameter("page") || undefined });
  const aside = (
    <span class="row dim">
      {view.data && counted(view.data.total, "session")}
      {task && <a href={boxAddress(box, "sessions")}>Show those of all tasks</a>}
    </span>
  );
  return (
    <Section title={task ? `Sessions of ${plainLine(task)}` : "Sessions"} aside={aside}>
      <Loaded view={view} what="the sessions">
        {(page) =>
          page.total === 0 ? (
            <Empty title="No sessions yet">A session is one run of the agent. Add a task to start one.</Empty>
          ) : (
            <>
              <Table
                label="Sessions"
                rows={page.sessions}
                keyOf={({ id }) => id}
                columns={[
                  {
                    heading: "Task",
                    kind: "main",
                    cell: (session) => (
                      <a href={boxAddress(box, "sessions", session.id)}>
                        {session.taskId && <span class="id">{session.taskId} </span>}
                        {formatTitle(session)}
                      </a>
                    ),
                  },
                  { heading: "Outcome", cell: (session) => <SessionBadge {...session} /> },
                  { heading: "Started", cell: ({ startedAt }) => <Time at={startedAt} /> },
                  { heading: "Length", kind: "number", cell: (session) => formatLength(session) ?? "–" },
                  {
                    heading: "Commits",
                    kind: "number",
                    cell: ({ commits, areCommitsUnknown }) => (areCommitsUnknown ? "–" : commits.length),
                  },
                  { heading: "Cost", kind: "number", cell: (session) => formatCost(session) ?? "–" },
                ]}
              />
              <Pages {...page} task={task} />
            </>
          )
        }
      </Loaded>
    </Section>
  );
}
