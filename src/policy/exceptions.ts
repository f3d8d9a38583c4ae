import { type Host, parseAuthority } from "./host.ts";

/** Addresses that the gate's DNS gives for names whose real address the box does not get. They lead only to the gate. */
export const STAND_IN_PREFIX = "198.19";
/** The third byte of the stand-ins for names in `exceptions`. */
export const EXCEPTION_SUBNET = 255;

export type Exception = {
  host: Host;
  port: number;
  /** What the box dials. A name has a fixed stand-in, so that the door can open exactly this pair and no other. */
  dialled: string;
};

export function parseExceptions(entries: string[]): Exception[] {
  const pairs = entries.map((entry) => {
    const { host, port } = parseAuthority(entry) ?? {};
    if (!host || !port) throw new Error(`The exception ${entry} is not a host and port.`);
    return { host, port };
  });
  return pairs.map(({ host, port }) => {
    const position = pairs.findIndex((pair) => pair.host.text === host.text) + 1;
    const dialled = host.kind === "address" ? host.text : `${STAND_IN_PREFIX}.${EXCEPTION_SUBNET}.${position}`;
    return { host, port, dialled };
  });
}
