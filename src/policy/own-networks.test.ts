import { expect, test } from "vitest";
import { listNetworks } from "./own-networks.ts";

const at = (cidr) => ({ cidr, address: cidr.split("/")[0], family: cidr.includes(":") ? "IPv6" : "IPv4" });

test("a machine's networks stay the same when it gets a new link or a new temporary address", () => {
  const lo = [at("127.0.0.1/8"), at("::1/128"), { ...at("198.51.100.7/32"), internal: true }];
  const wifi = [at("192.168.1.5/24"), at("2001:db8:1::5/64")];
  const vpn = [{ ...at("10.8.0.2/32"), cidr: null }];
  const networks = listNetworks({ lo, wifi, vpn });
  expect(networks).toEqual(["10.8.0.2/32", "192.168.1.5/24", "198.51.100.7/32", "2001:db8:1::/64"]);
  expect(listNetworks({ veth: [at("fe80::1/64")], vpn, wifi: [at("2001:db8:1::9/64"), ...wifi], lo })).toEqual(
    networks,
  );
});
