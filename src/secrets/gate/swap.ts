import { placeholderFor, type Secret } from "../secret.ts";

type Replacement = [from: string, to: string];

const replaceIn = (text: string, replacements: Replacement[]) =>
  replacements.reduce((result, [from, to]) => result.replaceAll(from, () => to), text);

/** Basic authentication hides its user and password in base64. */
function replaceInHeader(value: string, replacements: Replacement[]): string {
  const [, scheme, encoded] = /^(Basic +)([A-Za-z\d+/]+=*)$/i.exec(value) ?? [];
  if (!encoded) return replaceIn(value, replacements);
  const login = Buffer.from(encoded, "base64").toString("latin1");
  const replaced = replaceIn(login, replacements);
  return replaced === login
    ? replaceIn(value, replacements)
    : `${scheme}${Buffer.from(replaced, "latin1").toString("base64")}`;
}

/** These say where a message goes and where it ends, and the gate has judged it by them. */
const UNTOUCHED = /^(?:host|content-length|transfer-encoding)$/i;

/** These carry no login, and servers repeat them in errors and links, where the box could read the secret. */
const REPEATED =
  /^(?:origin|referer|user-agent|range|forwarded|accept(?:-.*)?|(?:content|if|access-control|x-forwarded)-.*|x-(?:request|correlation)-id)$/i;

const replaceInHeaders = (raw: string[], replacements: Replacement[], kept: RegExp[]) =>
  raw.map((text, index) =>
    index % 2 === 0 || kept.some((names) => names.test(raw[index - 1] ?? ""))
      ? text
      : replaceInHeader(text, replacements),
  );

/** Changes headers, in Node's raw form, on their way to the host of these secrets and on their way back. */
export function headerSwap(secrets: readonly Secret[]) {
  const toValues = secrets.map(({ name, value }): Replacement => [placeholderFor(name), value]);
  const toPlaceholders = toValues
    .flatMap(([placeholder, value]) =>
      [value, encodeURIComponent(value)].map((text): Replacement => [text, placeholder]),
    )
    .sort(([a], [b]) => b.length - a.length);
  return {
    outward: (raw: string[]) => replaceInHeaders(raw, toValues, [UNTOUCHED, REPEATED]),
    inward: (raw: string[]) => replaceInHeaders(raw, toPlaceholders, [UNTOUCHED]),
  };
}
