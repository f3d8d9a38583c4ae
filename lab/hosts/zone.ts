import { ADDRESSES, NAMES } from "../addresses.ts";

const RECORDS: [names: string[], addresses: string[]][] = [
  [["mixed.test"], [ADDRESSES.web, ADDRESSES.nas]],
  [["nas6.test"], [ADDRESSES.nas6]],
  [["proxy.test"], [ADDRESSES.proxy]],
  [NAMES.nas, [ADDRESSES.nas, ADDRESSES.nas6]],
  [NAMES.web, [ADDRESSES.web]],
  [NAMES.model, [ADDRESSES.model]],
  [NAMES.github, [ADDRESSES.github]],
  [NAMES.registry, [ADDRESSES.registry]],
];

/** The addresses of a lower-case name, or undefined if the lab has no such name. */
export function addressesOf(name: string): string[] | undefined {
  const fits = (pattern: string) => (pattern.startsWith("*.") ? name.endsWith(pattern.slice(1)) : name === pattern);
  return RECORDS.find(([names]) => names.some(fits))?.[1];
}
