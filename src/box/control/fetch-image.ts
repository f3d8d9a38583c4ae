import { DOCKER_HUB, type ImageReference, parseImageReference } from "../../engine/image-reference.ts";
import { findRegistryLogin, type RegistryLogin } from "../../engine/registry-login.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { plainLine, shortened } from "../../lib/plain-text.ts";
import type { StepContext } from "../step-graph.ts";
import type { Host } from "./host.ts";

type PullHost = Pick<Host, "engine" | "facts">;

// Engines give a pull's failure only as text, each in its own words.
const CAUSES = [
  ["platform", /no matching manifest|no match for platform|no image found in (image index|manifest list)/i],
  ["unreachable", /dial tcp|proxyconnect|no such host|connection refused|unreachable|no route|timeout|x509:/i],
  [
    "refused",
    /unauthorized|denied|forbidden|authenticat|authorization failed|no basic auth|username|too ?many ?requests/i,
  ],
] as const;

const classify = (error: unknown) => CAUSES.find(([, words]) => words.test(errorMessage(error)))?.[0];

function wrongPlatform({ facts }: PullHost, problem: string): Failure {
  const wanted = `linux/${facts.architecture}`;
  return new Failure(`${problem}, and this engine runs ${wanted}.`, {
    next: `Use an image for ${wanted}. \`docker pull\` and \`docker build\` both take \`--platform ${wanted}\`.`,
  });
}

function explain(host: PullHost, image: ImageReference, error: unknown, login?: RegistryLogin): Failure {
  if (classify(error) === "platform")
    return wrongPlatform(host, `${image.qualified} is built only for other platforms`);
  const how = login ? ` with the login in ${login.source}` : "";
  const logIn = `docker login${image.registry === DOCKER_HUB ? "" : ` ${image.registry}`}`;
  const reason = shortened(plainLine(errorMessage(error)), 1000);
  const next =
    classify(error) === "unreachable"
      ? `Check that the engine reaches ${image.registry} and trusts its certificate.`
      : `Check the image's name, and run \`${logIn}\` ${login ? "again" : "if it is private"}.`;
  return new Failure(`${image.qualified} could not be pulled${how}: ${reason}`, { next });
}

/** Tries again unless the answer is final: a wrong password that is sent again and again can lock an account. */
async function tryPull({ engine }: PullHost, image: ImageReference, context: StepContext, login?: RegistryLogin) {
  const refusal = await context.overNetwork(() =>
    engine.images.pull(image.qualified, context, login).catch((error: unknown) => {
      if (classify(error) === "refused" || classify(error) === "platform") return error;
      throw error;
    }),
  );
  if (refusal) throw refusal;
}

/** The first try has no login, so that an expired one or a locked keychain never keeps a public image away. */
async function pull(host: PullHost, image: ImageReference, context: StepContext, env: NodeJS.ProcessEnv) {
  try {
    await tryPull(host, image, context);
  } catch (error) {
    context.signal.throwIfAborted();
    // Registries refuse in many words, and some say that a private image does not exist.
    const mayNeedLogin = classify(error) !== "platform" && classify(error) !== "unreachable";
    const login = mayNeedLogin ? await findRegistryLogin(image, { env, signal: context.signal }) : undefined;
    if (!login) throw explain(host, image, error);
    await tryPull(host, image, context, login).catch((again) => Promise.reject(explain(host, image, again, login)));
  }
}

/** Makes sure that the engine has an image that it can run, pulling it if need be. Gives the name that it has there. */
export async function fetchImage(host: PullHost, name: string, context: StepContext, env = process.env) {
  const image = parseImageReference(name);
  // The short name comes first, since Podman keeps an image that was built on this machine under another registry.
  const reference = (await host.engine.images.has(name)) ? name : image.qualified;
  const wasThere = await host.engine.images.has(reference);
  if (!wasThere) await pull(host, image, context, env);
  // An image with a single platform is pulled whatever that is, and would fail later with "exec format error".
  const platform = await host.engine.images.platform(reference);
  if (platform === `linux/${host.facts.architecture}`) return reference;
  // If it stayed, it would hide a corrected image of the same name.
  if (!wasThere) await host.engine.images.remove(reference);
  throw wrongPlatform(host, `${name} is built for ${plainLine(platform ?? "another platform")}`);
}
