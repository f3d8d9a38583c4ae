import { createHash } from "node:crypto";
import { EXCEPTION_SUBNET, type Exception, STAND_IN_PREFIX } from "../../policy/exceptions.ts";

const MAX_REMEMBERED = 4096;

export type StandIns = ReturnType<typeof createStandIns>;

export function createStandIns(exceptions: Exception[]) {
  const named = exceptions.filter(({ host }) => host.kind === "name");
  const names = new Map<string, string>();
  return {
    /** An address for a name that has none to give. What the box sends there comes to the gate, which can explain. */
    addressOf(name: string): string {
      const fixed = named.find(({ host }) => host.text === name);
      if (fixed) return fixed.dialled;
      const digest = createHash("sha256").update(name).digest();
      const address = `${STAND_IN_PREFIX}.${digest.readUInt16BE(0) % EXCEPTION_SUBNET}.${1 + (digest.readUInt16BE(2) % 254)}`;
      if (names.size >= MAX_REMEMBERED) names.clear();
      names.set(address, name);
      return address;
    },
    nameOf: (address: string) => named.find(({ dialled }) => dialled === address)?.host.text ?? names.get(address),
  };
}
