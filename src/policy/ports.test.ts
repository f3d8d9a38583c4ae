import { expect, test } from "vitest";
import { describePort, gateListenAddress, isOnLoopback, parsePort, portsSchema, standInFor } from "./ports.ts";

test.each([
  ["8080", "127.0.0.1:8080/tcp", true],
  [" 8080:80/UDP ", "127.0.0.1:8080:80/udp", true],
  ["1:65535", "127.0.0.1:1:65535/tcp", true],
  ["[::1]:53/udp", "[::1]:53/udp", true],
  ["0.0.0.0:7777", "0.0.0.0:7777/tcp", false],
  ["192.168.100.127:80:80", "192.168.100.127:80/tcp", false],
  ["[::]:80", "[::]:80/tcp", false],
])("the port %j is %s", (typed, described, isLocal) => {
  expect([describePort(parsePort(typed)), isOnLoopback(parsePort(typed))]).toEqual([described, isLocal]);
});

test.each(["", "0", "65536", "0:80", "80:0", "x80", "80x", "80/sctp", "300.0.0.1:80", "localhost:80", "80-90"])(
  "%j is no port",
  (typed) => expect(parsePort(typed)).toBeUndefined(),
);

test("an outer port can be named once for each protocol", () => {
  const isValid = (...publish) => portsSchema.safeParse({ publish }).success;
  expect([isValid("80", "80/udp", "81:80"), isValid("80", "80:81"), isValid("web")]).toEqual([true, false, false]);
});

test("on the host's network the gate listens on the port's own address, and no wider", () => {
  expect(gateListenAddress(parsePort("8080:80"), 3, "host")).toEqual({ host: "127.0.0.1", port: 8080 });
});

test("each client has a lasting stand-in address in the reserved range", () => {
  const standIns = () => Array.from({ length: 200 }, (_, last) => standInFor(`192.0.2.${last}`));
  expect(standIns()).toEqual(standIns());
  expect(new Set(standIns()).size).toBe(200);
  for (const address of standIns()) expect(address).toMatch(/^24[0-7](\.\d+){3}$/);
});
