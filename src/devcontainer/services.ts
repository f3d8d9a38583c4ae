// Rewrites a project's Compose services so that the box can stand for one of them.
//
// The others keep their own network, on which they find each other by name. The box is not on it, so their ports are
// published on the box's loopback address, and their names lead there.
import * as z from "zod";
import { Failure } from "../lib/failure.ts";

export const COMPOSE_PROJECT = "devcontainer";

const NAME = /^\w[\w.-]*$/;
const portSchema = z.looseObject({
  target: z.number(),
  published: z.coerce.string().optional(),
  protocol: z.string().optional(),
});
const serviceSchema = z.looseObject({
  image: z.string().optional(),
  build: z.unknown().optional(),
  container_name: z.string().optional(),
  hostname: z.string().optional(),
  profiles: z.array(z.string()).optional(),
  depends_on: z.record(z.string(), z.looseObject({ condition: z.string().optional() })).optional(),
  network_mode: z.string().optional(),
  networks: z.record(z.string(), z.looseObject({ aliases: z.array(z.string()).optional() }).nullable()).optional(),
  links: z.array(z.string()).optional(),
  volumes_from: z.array(z.string()).optional(),
  // The form depends on the release of Compose.
  extra_hosts: z
    .union([
      z.array(z.string()),
      z.record(z.string(), z.string()).transform((hosts) => Object.entries(hosts).map((pair) => pair.join(":"))),
    ])
    .optional(),
  expose: z.array(z.coerce.string()).optional(),
  ports: z.array(portSchema).optional(),
});

/** What `docker compose config` prints, which has every short form spelled out. */
export const composeSchema = z.looseObject({
  services: z.record(z.string().regex(NAME), serviceSchema),
  networks: z.record(z.string(), z.looseObject({}).nullable()).optional(),
});

type Compose = z.output<typeof composeSchema>;
type Service = z.output<typeof serviceSchema>;
/** `own` is the service that the box stands for. */
type Choice = { own?: string; run?: string[] };

const sharesNetworkOf = (service: Service | undefined) => /^service:(.*)/.exec(service?.network_mode ?? "")?.[1];
const portKey = (port: string | number, protocol = "tcp") =>
  `${port}`.includes("/") ? `${port}` : `${port}/${protocol}`;
const mapValues = <T, U>(table: Record<string, T>, change: (value: T, key: string) => U) =>
  Object.fromEntries(Object.entries(table).map(([key, value]) => [key, change(value, key)]));

/** The services to run, with all that they depend on, and with no mention of the box's own. */
export function selectServices(compose: Compose, { own = "", run }: Choice): Compose {
  const all = new Map(Object.entries(compose.services));
  const unknown = run?.find((name) => !all.has(name));
  if (unknown) throw new Failure(`The Compose files have no service named "${unknown}".`);
  const wanted = new Set([own, ...(run ?? [...all.keys()].filter((name) => !all.get(name)?.profiles?.length))]);
  for (const name of wanted) {
    const service = all.get(name);
    for (const needed of [...Object.keys(service?.depends_on ?? {}), sharesNetworkOf(service) ?? name])
      wanted.add(needed);
  }
  const others = (names?: string[]) => names?.filter((name) => name.split(":")[0] !== own);
  const chosen = Object.fromEntries([...all].filter(([name]) => name !== own && wanted.has(name)));
  // A worker often runs the image that another service builds, and that service may not be among those that run.
  const buildOf = (image?: string) =>
    [...all.values()].find((each) => image && each.image === image && each.build)?.build;
  const services = mapValues(chosen, (service, name) => {
    // The box's own network is shared by publishing ports on it.
    const network_mode = [`service:${own}`, "host"].includes(service.network_mode ?? "")
      ? undefined
      : service.network_mode;
    const toBox = own && !network_mode ? [`${own}:host-gateway`] : [];
    return {
      ...service,
      image: service.image ?? `${COMPOSE_PROJECT}-${name.toLowerCase()}`,
      build: service.build ?? buildOf(service.image),
      profiles: undefined,
      depends_on: Object.fromEntries(Object.entries(service.depends_on ?? {}).filter(([needed]) => needed !== own)),
      links: others(service.links),
      volumes_from: others(service.volumes_from),
      network_mode,
      extra_hosts: [...(service.extra_hosts ?? []), ...toBox],
    };
  });
  // An internal network publishes nothing, and an external one would have been made on the owner's engine.
  const networks = mapValues(compose.networks ?? {}, (network) => ({ ...network, internal: false, external: false }));
  return { ...compose, services, networks };
}

/** `exposed` has the ports that each service's image declares. `clashes` are the ports that the box cannot reach. */
export function publishPorts(selected: Compose, exposed: Map<string, string[]>, own: Service | undefined) {
  const services = new Map(Object.entries(structuredClone(selected.services)));
  const declared = ({ expose = [], ports = [] }: Service) => [
    ...expose.map((port) => portKey(port)),
    ...ports.map(({ target, protocol }) => portKey(target, protocol)),
  ];
  // Each port of the box leads to one port of one service, or is kept for the box's own programs.
  const taken = new Map(declared(own ?? {}).map((port) => [port, ""]));
  for (const [name, { ports = [] }] of services)
    for (const { published = "", target, protocol } of ports)
      taken.set(portKey(published, protocol), `${name} ${portKey(target, protocol)}`);

  const clashes: string[] = [];
  for (const [name, service] of Object.entries(selected.services)) {
    const holderName = sharesNetworkOf(service) ?? name;
    const holder = services.get(holderName);
    if (!holder || holder.network_mode === "none") continue;
    for (const port of new Set([...declared(service), ...(exposed.get(name) ?? [])])) {
      const [, number, protocol] = /^(\d{1,5})\/(tcp|udp)$/.exec(port) ?? [];
      if (!number || taken.get(port) === `${holderName} ${port}`) continue;
      if (taken.has(port)) {
        if (!holder.ports?.some(({ target }) => target === Number(number))) clashes.push(`${name}:${number}`);
        continue;
      }
      taken.set(port, `${holderName} ${port}`);
      const published = { target: Number(number), published: number, protocol, host_ip: "127.0.0.1" };
      holder.ports = [...(holder.ports ?? []), published];
    }
  }
  return { compose: { ...selected, services: Object.fromEntries(services) }, clashes };
}

/** Every name by which the project may call these services. */
export function listHostNames({ services }: Compose, own: Service | undefined): string[] {
  const names = Object.entries(services).flatMap(([name, { container_name, hostname, networks = {} }]) => [
    name,
    container_name,
    hostname,
    ...Object.values(networks).flatMap((network) => network?.aliases ?? []),
  ]);
  const linked = (own?.links ?? []).map((link) => link.split(":")[1]);
  return [...new Set([...names, ...linked].flatMap((name) => (name && NAME.test(name) ? name : [])))];
}

/** The services that have to be healthy before the project's commands run. */
export const listAwaited = (own: Service | undefined) =>
  Object.entries(own?.depends_on ?? {}).flatMap(([name, { condition }]) =>
    condition === "service_healthy" ? name : [],
  );
