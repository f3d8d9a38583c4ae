import { expect, test } from "vitest";
import { signIn } from "./sign-in.ts";

const URL = "https://claude.test/oauth/authorize?made-up";
const TOKEN = "sk-ant-oat01-made-up_token";
const OUTPUT = `Use the URL below\r\n${URL}\r\nPaste code here\r\n> ***\r\r\n${TOKEN}\r\r\nStore this token securely.`;

test("wherever the stream is cut, a value is whole or absent, and the token is masked", () => {
  for (let length = 0; length < OUTPUT.length; length++) {
    const { url = URL, token = TOKEN, masked } = signIn.read(OUTPUT.slice(0, length));
    expect({ url, token }).toEqual({ url: URL, token: TOKEN });
    expect(masked).not.toContain("oat01");
  }
  expect(signIn.read(OUTPUT)).toMatchObject({ url: URL, token: TOKEN, error: undefined });
});

test("a refused code gives the reason", () => {
  expect(signIn.read("failed: OAuth error: Not accepted.\r\nPress Enter to retry").error).toBe("Not accepted.");
});
