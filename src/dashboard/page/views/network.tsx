import { plainLine } from "../../../lib/plain-text.ts";
import { formatSize } from "../../../lib/size.ts";
import type { NetEvent } from "../../../network/net-event.ts";
import { Section, Table } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/notices.tsx";
import { Plot, toPoints } from "../parts/plot.tsx";
import { Time } from "../parts/text.tsx";
import { useView } from "../state/use-view.ts";

const BYTES = { unit: "Bytes", format: formatSize, isBytes: true };

const destination = ({ method, host, address, port, path = "" }: NetEvent) =>
  plainLine(`${method ?? ""} ${host ?? address ?? "(unknown)"}${port ? `:${port}` : ""}${path}`.trim());

export function NetworkView({ box }: { box: string }) {
  return (
    <Loaded view={useView("network", { box })} what="the gate's log">
      {({ since, hosts, bytesIn, bytesOut, refused }) => (
        <>
          <Section title="Traffic in the last 48 hours">
            <div class="plots">
              <Plot title="Received, by hour" {...BYTES} {...toPoints(bytesIn)} />
              <Plot title="Sent, by hour" {...BYTES} {...toPoints(bytesOut)} />
            </div>
          </Section>
          <Section
            title="Hosts"
            aside={
              since && (
                <span class="dim">
                  Since <Time at={since} />
                </span>
              )
            }
          >
            {hosts.length === 0 ? (
              <Empty title="The gate has logged no traffic" />
            ) : (
              <Table
                label="Hosts"
                rows={hosts}
                keyOf={({ host }) => host}
                columns={[
                  {
                    heading: "Host",
                    kind: "main",
                    cell: ({ host, why }) => (
                      <>
                        {plainLine(host)}
                        {why && (
                          <p class="dim small-print">
                            To see why: <code>{plainLine(why)}</code>
                          </p>
                        )}
                      </>
                    ),
                  },
                  { heading: "Allowed", kind: "number", cell: (host) => host.allowed },
                  {
                    heading: "Refused",
                    kind: "number",
                    cell: (host) => (host.refused > 0 ? <strong class="tinted red">{host.refused}</strong> : 0),
                  },
                  { heading: "Failed", kind: "number", cell: (host) => host.failed },
                  { heading: "Received", kind: "number", cell: (host) => formatSize(host.bytesIn) },
                  { heading: "Sent", kind: "number", cell: (host) => formatSize(host.bytesOut) },
                  { heading: "Last seen", cell: ({ last }) => <Time at={last} /> },
                ]}
              />
            )}
          </Section>
          <Section title="Latest refusals">
            {refused.length === 0 ? (
              <Empty title="Nothing was refused" />
            ) : (
              <Table
                label="Latest refusals"
                rows={refused}
                keyOf={(event) => JSON.stringify(event)}
                columns={[
                  { heading: "Destination", kind: "main", cell: destination },
                  { heading: "Kind", cell: ({ kind }) => kind },
                  { heading: "Rule", cell: ({ rule }) => plainLine(rule) },
                  { heading: "Time", cell: ({ time }) => <Time at={time} /> },
                ]}
              />
            )}
          </Section>
        </>
      )}
    </Loaded>
  );
}
