import { expect, test } from "vitest";
import { ownNetworks } from "./own-networks.ts";

const [AT_START, HOME, CAFE] = ["198.51.100.7/24", "203.0.113.7/24", "192.0.2.7/24"];

test("the gate follows the warden's reports, and a warden that has not looked yet takes nothing away", () => {
  const { list, forBox, forWarden } = ownNetworks([AT_START]);
  const report = (networks) => forWarden[0].accept(networks)();
  const known = () => list().filter((network) => [AT_START, HOME, CAFE].includes(network));
  expect(report([HOME])).toEqual({ wereUsed: false });
  expect(known()).toEqual([AT_START, HOME]);
  expect(report([])).toEqual({ wereUsed: true });
  expect(known()).toEqual([AT_START, HOME]);
  report([CAFE]);
  expect(known()).toEqual([AT_START, CAFE]);
  expect(forWarden[0].accept(["no range"])).toBeUndefined();
  expect(forBox).toEqual([]);
});
