import type { LoginStatus } from "../messages/login-status.ts";
import type { Installed } from "../walls/installed.ts";
import type { Route } from "./route.ts";

/** The routes that carry a credential. */
export function createRoutes(_installed: Installed): { routes: Route[]; status(): Promise<LoginStatus> } {
  return { routes: [], status: async () => ({ model: null }) };
}
