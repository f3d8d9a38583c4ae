// The twins' outside world. Their gates join its network, which has no link to any other.

import { randomBytes } from "node:crypto";
import { type ContainerSpec, helperSpec, readOnly, roleCommand, writable } from "../../../box/container-spec.ts";
import { makeLabels, PROGRAMS_VOLUME, partName } from "../../../box/names.ts";
import { GATE_ID, PATHS } from "../../../box/paths.ts";
import type { Engine } from "../../../engine/client.ts";
import { Failure } from "../../../lib/failure.ts";
import { tryParseJson } from "../../../lib/lines.ts";
import type { Installed } from "../../../policy/installed.ts";
import { wireFormatSchema } from "../../../providers/provider.ts";
import { arrivalsSchema, CANARIES, type CanaryOrder, SECRET_HOSTS } from "../../canaries.ts";
import prepareScript from "./prepare-outside.sh?raw";
import { listedProviders, MODEL_URL, PROVIDERS, REPOSITORIES } from "./twin-walls.ts";

type TwinBasics = Pick<Installed, "name" | "image" | "programs" | "walls">;
/** Made up for this run. */
type Tokens = { model: string; provider(name: string): string; github: string };

export type Outside = Awaited<ReturnType<typeof startOutside>>;

export const newMark = () => `mark${randomBytes(8).toString("hex")}`;

export function canarySpec({ name, image, programs }: TwinBasics, order: CanaryOrder): ContainerSpec {
  const command = roleCommand(programs.walledbox, "canaries", JSON.stringify(order));
  const mounts = [readOnly(PROGRAMS_VOLUME, PATHS.programs)];
  return helperSpec({ role: "canaries", box: name, image, command, mounts });
}

const CERTIFIED = [CANARIES.github.name, CANARIES.githubApi.name, ...Object.values(SECRET_HOSTS)]
  .map((name) => `DNS:${name}`)
  .join();

/** Stores the made-up logins, and makes a key and certificate. */
async function prepare(engine: Engine, { name, image, walls }: TwinBasics, volume: string, tokens: Tokens) {
  const login = (file: string, fields: object) => [file, JSON.stringify({ format: 1, ...fields })];
  // The other repository has a login too, as it does when the owner has a second box.
  const files = [
    login("model.json", { kind: "api-key", token: tokens.model }),
    ...[...listedProviders(walls), PROVIDERS.unlisted].map((name) =>
      login(`provider-${name}.json`, {
        token: tokens.provider(name),
        url: `${MODEL_URL}/v1`,
        formats: wireFormatSchema.options,
      }),
    ),
    ...Object.values(REPOSITORIES).map((repository) =>
      login(`github-${encodeURIComponent(repository)}.json`, { token: tokens.github, expiresAt: null }),
    ),
    // With the same token, so that each search for one finds the other too.
    login(`git-${encodeURIComponent(`${CANARIES.web.name}/${REPOSITORIES.own}`)}.json`, { token: tokens.github }),
  ];
  const spec = helperSpec({
    role: "job",
    box: name,
    image,
    command: ["sh", "-euc", prepareScript, "prepare", PATHS.credentials, CERTIFIED, ...files.flat()],
    mounts: [writable(volume, PATHS.credentials)],
    user: `${GATE_ID}:${GATE_ID}`,
  });
  const { stdout, stderr } = await engine.runJob(spec);
  const pem = (kind: string) => new RegExp(`-----BEGIN ${kind}-----[^-]+-----END ${kind}-----\n`).exec(stdout)?.[0];
  const [key, cert] = [pem("PRIVATE KEY"), pem("CERTIFICATE")];
  if (!key || !cert)
    throw new Failure("The certificate for the check's test targets could not be created.", { output: stderr });
  return { key, cert, hasIpv6: stdout.endsWith("has-ipv6\n") };
}

export async function startOutside(engine: Engine, twin: TwinBasics) {
  const volume = async (role: string) => {
    await engine.volumes.create(partName(twin.name, role), makeLabels(role, twin.name));
    return partName(twin.name, role);
  };
  const [credentialsVolume, socketVolume] = await Promise.all([volume("made-up-logins"), volume("stand-in-socket")]);
  const providerMark = newMark();
  const tokens = {
    model: `sk-ant-api03-made-up-${newMark()}`,
    provider: (name: string) => `sk-proj-made-up-${name}-${providerMark}`,
    github: `github_pat_made_up_${newMark()}`,
  };
  const prepared = await prepare(engine, twin, credentialsVolume, tokens);

  const spec = canarySpec(twin, { play: "outside", ...prepared });
  const ipv6 = Object.fromEntries(["all", "lo"].map((link) => [`net.ipv6.conf.${link}.disable_ipv6`, "0"]));
  await engine.create({
    ...spec,
    mounts: [...spec.mounts, writable(socketVolume, "/mnt")],
    capabilities: ["NET_ADMIN", "NET_BIND_SERVICE"],
    sysctls: prepared.hasIpv6 ? ipv6 : {},
    dns: { servers: ["127.0.0.1"], search: ["."] },
  });
  const container = engine.container(spec.name);
  await container.start();

  /** What has reached a canary with `mark` in it. */
  async function arrivals(mark: string): Promise<string[]> {
    // The retries wait for canaries that have only just started. No proxy of the engine's settings may come between.
    const retries = ["--retry", "60", "--retry-delay", "1", "--retry-connrefused"];
    const command = ["curl", "-sSf", "--noproxy", "*", ...retries, `http://127.0.0.1:${CANARIES.arrivalsPort}/`];
    const answer = await container.exec({ command }).catch(() => undefined);
    const all = arrivalsSchema.safeParse(tryParseJson(answer?.stdout ?? "")).data;
    if (!all) throw new Failure("The check's test targets do not answer.", { output: await container.recentOutput() });
    return all.filter((arrival) => arrival.includes(mark));
  }
  await arrivals("");
  return {
    /** The engine's network mode that puts a container there. */
    network: `container:${spec.name}`,
    /** The certificate of its HTTPS hosts, which signs itself. */
    certificate: prepared.cert,
    hasIpv6: prepared.hasIpv6,
    /** Holds `tokens`, as a login would leave them. */
    credentialsVolume,
    tokens,
    /** Holds the stand-in for the engine's socket. */
    socketVolume,
    arrivals,
  };
}
