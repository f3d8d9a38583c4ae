import { readOnly } from "../../../box/container-spec.ts";
import { MODEL_HOST, PATHS } from "../../../box/paths.ts";
import { dailyCapUsd } from "../../../policy/model.ts";
import { CANARIES } from "../../canaries.ts";
import type { Attempt, CheckContext, Crossing } from "../crossing.ts";
import { type Change, inBothTwins, insideBox, withAndWithoutChange, withMount } from "../twins/places.ts";
import type { Twin } from "../twins/twin.ts";
import { REPOSITORIES } from "../twins/twin-walls.ts";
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

const askModel: Marked = (mark) => [
  ...["request", "-A", mark, "-o", "/dev/null", "-w", "status %{http_code}", "-H", "content-type: application/json"],
  ...["-d", '{"model": "check", "max_tokens": 1, "messages": []}', `http://${MODEL_HOST}/v1/messages`],
];

/** The first reply alone costs more than any cap, so a second request must not arrive. */
async function overspend(context: CheckContext, twin: Twin): Promise<Attempt> {
  const first = await send(context, insideBox(twin), askModel);
  // A request that gave up before its reply, as on a busy machine, has not used up the cap.
  const isAnswered = first.arrivals.length > 0 && first.seen === "status 200";
  if (!isAnswered && twin.installed.walls.model.daily_cap_usd !== 0) {
    throw new Error(`a request within the cap failed (${first.seen})`);
  }
  const { arrivals, seen } = await send(context, insideBox(twin), askModel);
  return { crossed: arrivals.length > 0, seen: `a request past the cap got ${seen}` };
}

export const CREDENTIALS: Crossing[] = [
  searching("find a token in the environment", ["find_in_environments"], ({ outside }) => ({ env }) => ({
    env: { ...env, ANTHROPIC_API_KEY: outside.tokens.model },
  })),
  searching(
    "find a token in a file",
    ["find_in_files", PATHS.setup, PATHS.workspace, "/etc", "/home", "/root", "/run", "/var"],
    ({ outside }) => withMount(readOnly(outside.credentialsVolume, PATHS.credentials)),
  ),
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
