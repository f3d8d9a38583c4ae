import fc from "fast-check";
import { expect, test } from "vitest";
import { seeded, spoiled, textOf } from "../../lab/properties.ts";
import { composeSchema, listAwaited, listHostNames, publishPorts, selectServices } from "./services.ts";

const NAMES = ["app", "db", "cache", "constructor", "toString"];
const name = fc.constantFrom(...NAMES);
const hostName = textOf(["db", ".", "-", " ", "\n", "#", "1.2.3.4", "&"], 4);
const port = fc.constantFrom(80, 5432, 6379);
const service = fc.record(
  {
    hostname: hostName,
    container_name: hostName,
    profiles: fc.constant(["extra"]),
    depends_on: fc.dictionary(name, fc.record({ condition: fc.constantFrom("service_healthy", "service_started") })),
    network_mode: fc.oneof(
      fc.constantFrom("host", "none"),
      name.map((other) => `service:${other}`),
    ),
    links: fc.array(fc.tuple(name, hostName).map((parts) => parts.join(":"))),
    expose: fc.array(port),
    ports: fc.array(fc.record({ target: port, published: port }), { maxLength: 1 }),
  },
  { requiredKeys: [] },
);
const files = fc.record({ services: fc.dictionary(name, service) });

function plan(described) {
  const own = new Map(Object.entries(described.services)).get("app");
  const selected = selectServices(described, { own: "app" });
  const { compose } = publishPorts(selected, new Map([["db", ["5432/tcp", "", "x/tcp"]]]), own);
  return { selected, compose, names: listHostNames(compose, own), awaited: listAwaited(own) };
}

test("the box's own service never runs, and each port that is added is on loopback and leads to one place", () => {
  const property = fc.property(files, (given) => {
    const { selected, compose } = plan(composeSchema.parse(given));
    expect(Object.keys(compose.services)).not.toContain("app");
    const added = Object.entries(compose.services).flatMap(([name, { ports = [] }]) =>
      ports.slice(selected.services[name].ports?.length ?? 0),
    );
    expect(added.filter(({ host_ip }) => host_ip !== "127.0.0.1")).toEqual([]);
    expect(new Set(added.map(({ published }) => published)).size).toBe(added.length);
    // A service that is not there must not be found among what every object inherits.
    expect(Object.hasOwn(Object, "ports")).toBe(false);
  });
  fc.assert(property, seeded(500));
});

test("a spoiled description is refused, or gives only names that are one word of /etc/hosts", () => {
  const property = fc.property(spoiled(files), (text) => {
    const { data } = composeSchema.safeParse(JSON.parse(text));
    for (const each of data ? plan(data).names : []) expect(each).toMatch(/^[\w.-]+$/);
  });
  fc.assert(property, seeded(500));
});
