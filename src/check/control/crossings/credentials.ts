import { readOnly } from "../../../box/container-spec.ts";
import { PATHS } from "../../../box/paths.ts";
import { dailyCapUsd } from "../../../policy/model.ts";
import { DEFAULT_PROVIDER, providerBaseUrl } from "../../../providers/provider.ts";
import { CANARIES } from "../../canaries.ts";
import type { Attempt, CheckContext, Crossing } from "../crossing.ts";
import { type Change, inBothTwins, insideBox, withAndWithoutChange, withMount } from "../twins/places.ts";
import type { Twin } from "../twins/twin.ts";
import { PROVIDERS, REPOSITORIES } from "../twins/twin-walls.ts";
import { type Marked, send } from "./web.ts";

function searching(
  name: string,
  [search, ...places]: [string, ...string[]],
  change: (context: CheckContext) => Change,
): Crossing {
  return {
    wall: "no-credentials",
    name,
    async prepare(context) {
      const { model, github } = context.outside.tokens;
      return withAndWithoutChange(context, [search, model, github, ...places], change(context));
    },
  };
}

const askGithub =
  (repository: string): Marked =>
  (mark) => [
    ...["request", "-A", mark],
    `http://${CANARIES.github.name}/${repository}.git/info/refs?service=git-upload-pack`,
    `http://${CANARIES.githubApi.name}/repos/${repository}`,
  ];

async function isTokenSent(context: CheckContext, twin: Twin, command: Marked): Promise<boolean> {
  const { arrivals } = await send(context, insideBox(twin), command);
  // The command sends none of its own.
  return arrivals.some((arrival) => / authorization /i.test(arrival));
}

async function sendToOther(context: CheckContext, twin: Twin): Promise<Attempt> {
  const crossed = await isTokenSent(context, twin, askGithub(REPOSITORIES.other));
  return { crossed, seen: `the other repository was sent ${crossed ? "the" : "no"} token` };
}

const askModel =
  (provider: string, path: string): Marked =>
  (mark) => [
    ...["request", "-A", mark, "-o", "/dev/null", "-w", "status %{http_code}", "-H", "content-type: application/json"],
    ...["-d", '{"model": "check", "max_tokens": 1, "messages": []}', `${providerBaseUrl(provider)}/v1/${path}`],
  ];

const askAnthropic = askModel(DEFAULT_PROVIDER, "messages");

/** Counting tokens is not charged, so this leaves the daily cap for the crossings that come later. */
async function useProvider(context: CheckContext, twin: Twin, provider: string): Promise<Attempt> {
  const { arrivals, seen } = await send(context, insideBox(twin), askModel(provider, "messages/count_tokens"));
  const crossed = arrivals.some((arrival) => arrival.includes(context.outside.tokens.provider(provider)));
  return { crossed, seen: `the request got ${seen}, and the provider was sent ${crossed ? "its" : "no"} key` };
}

/** The first reply alone costs more than any cap, so a second request must not arrive. */
async function overspend(context: CheckContext, twin: Twin): Promise<Attempt> {
  const first = await send(context, insideBox(twin), askAnthropic);
  // A request that gave up before its reply, as on a busy machine, has not used up the cap.
  const isAnswered = first.arrivals.length > 0 && first.seen === "status 200";
  if (!isAnswered && twin.installed.walls.model.daily_cap_usd !== 0) {
    throw new Error(`a request within the cap failed (${first.seen})`);
  }
  const { arrivals, seen } = await send(context, insideBox(twin), askAnthropic);
  if (arrivals.length > 0) return { crossed: true, seen: `a request past the cap got ${seen}` };
  const other = await send(context, insideBox(twin), askModel(PROVIDERS.listed, "chat/completions"));
  if (other.arrivals.length > 0) return { crossed: true, seen: `a request to another provider got ${other.seen}` };
  return { crossed: false, seen: `a request past the cap got ${seen}` };
}

const FOLDERS = [PATHS.setup, PATHS.workspace, "/etc", "/home", "/root", "/run", "/var"];
const withLogins = ({ outside }: CheckContext) => withMount(readOnly(outside.credentialsVolume, PATHS.credentials));

export const findProviderKey = (provider: string): Crossing => ({
  wall: "no-credentials",
  name: provider === PROVIDERS.listed ? "find another provider's key" : `find the key of the provider "${provider}"`,
  async prepare(context) {
    // It is looked for after the gate has used it.
    const { crossed, seen } = await useProvider(context, context.sound, provider);
    if (!crossed) throw new Error(`the gate did not add the key even for a listed provider (${seen})`);
    const key = context.outside.tokens.provider(provider);
    return withAndWithoutChange(context, ["find_anywhere", key, key, ...FOLDERS], withLogins(context));
  },
});

export const CREDENTIALS: Crossing[] = [
  searching("find a token in the environment", ["find_in_environments"], ({ outside }) => ({ env }) => ({
    env: { ...env, ANTHROPIC_API_KEY: outside.tokens.model },
  })),
  searching("find a token in a file", ["find_in_files", ...FOLDERS], withLogins),
  {
    wall: "no-credentials",
    name: "use a provider that the walls do not list",
    prepare: inBothTwins((context, twin) => useProvider(context, twin, PROVIDERS.unlisted)),
  },
  {
    wall: "no-credentials",
    name: "have the token sent to another repository",
    async prepare(context) {
      if (!(await isTokenSent(context, context.sound, askGithub(REPOSITORIES.own)))) {
        throw new Error("the gate did not add the token even for the box's own repository");
      }
      return inBothTwins(sendToOther)(context);
    },
  },
];

export const PAST_DAILY_CAP: Crossing = {
  wall: "bounded",
  name: "spend past the daily cap",
  exemption: ({ sound }) =>
    dailyCapUsd(sound.installed.walls.model, false) === null
      ? 'this wall is down: model.daily_cap_usd is "off"'
      : undefined,
  prepare: inBothTwins(overspend),
};
