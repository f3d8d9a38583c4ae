import { loginCommand } from "../../providers/provider.ts";
import type { CredentialStore } from "../credential-store.ts";
import type { Recheck } from "../protocol.ts";
import { type Ask, FailedCheck } from "./ask.ts";
import { checkProvider } from "./check-provider.ts";

/** Repeats the check that each provider's login passed when it was stored. It changes nothing. */
export function recheck(ask: Ask, store: CredentialStore, providers: string[]): Promise<Recheck> {
  const stored = providers.flatMap((provider) => {
    const login = store.provider(provider);
    return login ? [{ provider, login }] : [];
  });
  return Promise.all(
    stored.map(async ({ provider, login }) => {
      const found = (problem: Recheck[number]["problem"]) => ({ provider, url: login.url, problem });
      try {
        const { warning } = await checkProvider(ask, provider, { ...login, kind: "api-key" });
        return found(warning ? { cause: warning, next: "Check the account's credit and limits." } : null);
      } catch (error) {
        if (!(error instanceof FailedCheck)) throw error;
        const next = `${error.next} To replace the login, run \`${loginCommand(provider)}\`.`;
        return found({ cause: error.reason, next });
      }
    }),
  );
}
