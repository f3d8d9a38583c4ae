import { plainLine } from "../../../lib/plain-text.ts";
import { dollars } from "../../../providers/dollars.ts";
import { Facts, Section, Table } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/notices.tsx";
import { Plot, toPoints } from "../parts/plot.tsx";
import { TaskBadge } from "../parts/states.tsx";
import { boxAddress } from "../state/router.ts";
import { useView } from "../state/use-view.ts";

export function SpendingView({ box }: { box: string }) {
  return (
    <Loaded view={useView("spending", { box })} what="the spending">
      {({ spend, byHour, byDay, tasks }) =>
        spend ? (
          <>
            <Section title={spend.atApiPrices ? "Spending, at API prices" : "Spending"}>
              <Facts
                isLarge
                facts={{
                  "Today (UTC)": spend.todayUsd === null ? "not known" : dollars(spend.todayUsd),
                  "Daily cap": spend.capUsd === null ? "none" : dollars(spend.capUsd),
                  "Last 24 hours": dollars(spend.lastDayUsd),
                  "Of that, outside sessions": dollars(spend.outsideSessionsUsd),
                }}
              />
              <div class="plots">
                <Plot title="By hour, for 48 hours" unit="Dollars" format={dollars} {...toPoints(byHour)} />
                <Plot
                  title="By day, for 30 days"
                  unit="Dollars"
                  format={dollars}
                  timeAxis="days"
                  {...toPoints(byDay)}
                />
              </div>
            </Section>
            <Section title="The tasks that cost most">
              {tasks.length === 0 ? (
                <Empty title="No task has cost anything" />
              ) : (
                <Table
                  label="The tasks that cost most"
                  rows={tasks}
                  keyOf={({ id }) => id}
                  columns={[
                    {
                      heading: "Task",
                      kind: "main",
                      cell: ({ id, title }) => (
                        <a href={boxAddress(box, "tasks", id)}>
                          <span class="id">{id}</span> {plainLine(title)}
                        </a>
                      ),
                    },
                    { heading: "State", cell: ({ state }) => <TaskBadge state={state} /> },
                    { heading: "Sessions", kind: "number", cell: ({ sessionCount }) => sessionCount },
                    { heading: "Cost", kind: "number", cell: ({ costUsd }) => dollars(costUsd) },
                  ]}
                />
              )}
            </Section>
          </>
        ) : (
          <Empty title="Spending is not tracked">A trusted box's model requests do not pass through the gate.</Empty>
        )
      }
    </Loaded>
  );
}
