import { expect, test } from "vitest";
import { wallsSchema } from "./schema.ts";

const TAKEN_AND_REFUSED = [
  [
    "model.url",
    "https://model.test/v2 http://127.0.0.1:8080",
    "model.test http://model.test ftp://127.0.0.1 https://me@model.test https://:pw@model.test https://model.test?a https://model.test#a",
  ],
  [
    "network.upstream_proxy",
    "http://proxy.test:3128 https://proxy.test",
    "proxy socks5://proxy.test/ http://proxy.test/path http://proxy.test?a http://me:pw@proxy.test",
  ],
  [
    "alerts.webhook",
    "https://hooks.test/a?b http://ntfy.test/a",
    "ntfy ftp://a.test https://me@a.test https://:pw@a.test https://a.test#a",
  ],
];

test.each(TAKEN_AND_REFUSED)("%s takes only an address that is safe to use", (key, taken, refused) => {
  const [table, name] = key.split(".");
  const isValid = (address) => wallsSchema.safeParse({ [table]: { [name]: address } }).success;
  expect(`${taken} ${refused}`.split(" ").filter(isValid)).toEqual(taken.split(" "));
});

test("a range to treat as public is read in both families, and only in its usual spelling", () => {
  const isValid = (range) => wallsSchema.safeParse({ network: { treat_as_public: [range] } }).success;
  const taken = ["10.0.0.0/8", "fd77::/64"];
  expect([...taken, "10/8", "fd77::%eth0/64", "0.0.0.0/0", "::/0"].filter(isValid)).toEqual(taken);
});
