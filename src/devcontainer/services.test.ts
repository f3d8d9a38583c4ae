import { expect, test } from "vitest";
import { composeSchema, listAwaited, listHostNames, publishPorts, selectServices } from "./services.ts";

const started = { condition: "service_started" };
const port = (published, target) => ({ published: String(published), target, protocol: "tcp" });

function plan(services, { run = undefined, exposed = {} } = {}) {
  const described = composeSchema.parse({ services, networks: { back: { name: "back", internal: true } } });
  const selected = selectServices(described, { own: "app", run });
  const { compose, clashes } = publishPorts(selected, new Map(Object.entries(exposed)), described.services.app);
  const ports = Object.entries(compose.services).map(([name, { ports = [] }]) => [
    name,
    ports.map(({ host_ip = "", published, target }) => `${host_ip}:${published}:${target}`).join(" "),
  ]);
  return { compose, clashes, ports: Object.fromEntries(ports), own: described.services.app };
}

test("runServices, and all that they or the box's service need, are run", () => {
  const services = {
    app: { depends_on: { db: { condition: "service_healthy" }, mail: started }, network_mode: "service:vpn" },
    db: {},
    mail: { profiles: ["extra"] },
    vpn: {},
    worker: { depends_on: { app: started, queue: started }, links: ["app:web", "queue"], volumes_from: ["app:ro"] },
    queue: {},
    unused: {},
    debug: { profiles: ["debug"] },
  };
  const { compose, own } = plan(services, { run: ["app", "worker"] });
  expect(Object.keys(compose.services)).toEqual(["db", "mail", "vpn", "worker", "queue"]);
  expect(compose.services.worker).toMatchObject({
    links: ["queue"],
    volumes_from: [],
    extra_hosts: ["app:host-gateway"],
  });
  expect(compose.services.worker.depends_on).toEqual({ queue: started });
  expect([compose.services.mail.profiles, listAwaited(own)]).toEqual([undefined, ["db"]]);
  expect(Object.keys(plan(services).compose.services)).toEqual(["db", "mail", "vpn", "worker", "queue", "unused"]);
  expect(() => plan(services, { run: ["typo"] })).toThrow('no service named "typo"');
});

test("a service that runs the image of the box's service builds it", () => {
  const build = { context: "/workspace" };
  const { services } = plan({ app: { image: "shop", build }, worker: { image: "shop" }, db: { image: "pg" } }).compose;
  expect([services.worker.build, services.db.build]).toEqual([build, undefined]);
});

test("each declared port is on the box's loopback, and the project's own mappings stay", () => {
  const { ports, clashes, compose } = plan(
    { app: {}, db: { ports: [port(5433, 5432)] }, cache: { ports: [port(6379, 6379)] }, api: { expose: [9000] } },
    { exposed: { db: ["5432/tcp", ""], cache: ["6379/tcp"] } },
  );
  expect(ports).toEqual({ db: ":5433:5432 127.0.0.1:5432:5432", cache: ":6379:6379", api: "127.0.0.1:9000:9000" });
  expect([clashes, compose.networks.back.internal]).toEqual([[], false]);
});

test("a service that shares a network has its ports published by the one that holds it", () => {
  const { ports, compose } = plan(
    {
      app: {},
      db: { network_mode: "service:app" },
      admin: { network_mode: "service:db" },
      off: { network_mode: "none" },
    },
    { exposed: { db: ["5432/tcp"], admin: ["8080/tcp"], off: ["1/tcp"] } },
  );
  expect(ports).toEqual({ db: "127.0.0.1:5432:5432 127.0.0.1:8080:8080", admin: "", off: "" });
  expect([compose.services.db.network_mode, compose.services.admin.extra_hosts]).toEqual([undefined, []]);
});

test("a port that is taken is reported, unless the project has mapped it to another", () => {
  const { ports, clashes } = plan(
    {
      app: { ports: [port(3000, 3000)] },
      one: {},
      two: {},
      three: { ports: [port(5434, 5432)] },
      docs: { expose: ["3000"] },
    },
    { exposed: { one: ["5432/tcp"], two: ["5432/tcp"] } },
  );
  expect(ports).toEqual({ one: "127.0.0.1:5432:5432", two: "", three: ":5434:5432", docs: "" });
  expect(clashes).toEqual(["two:5432", "docs:3000"]);
});

test("every name of a service leads to it, and nothing else gets into /etc/hosts", () => {
  const { compose, own } = plan({
    app: { links: ["db:database"] },
    db: { container_name: "shop-db", hostname: "a\n1.2.3.4 b", networks: { back: { aliases: ["pg"] }, front: null } },
  });
  expect(listHostNames(compose, own)).toEqual(["db", "shop-db", "pg", "database"]);
});
