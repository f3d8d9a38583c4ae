import type { NetworkInterfaceInfo } from "node:os";

/** Each address of a machine with its prefix length, from `os.networkInterfaces()`. */
export function networksOf(interfaces: NodeJS.Dict<NetworkInterfaceInfo[]>): string[] {
  return Object.values(interfaces)
    .flatMap((addresses) => addresses ?? [])
    .map(({ address, cidr, family }) => cidr ?? `${address}/${family === "IPv4" ? 32 : 128}`);
}
