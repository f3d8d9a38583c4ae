// Keeps one provider's trouble from holding up the tasks of another. The loop waits for the box's own provider, unless
// other tasks could run meanwhile.

import { chooseProvider } from "../../../agents/choose.ts";
import type { AgentRequest } from "../../../agents/settings.ts";
import { shortTime } from "../../../lib/plain-text.ts";
import { focusOnProvider, type LoginStatus, providerStatus } from "../../../login/status.ts";
import type { Installed } from "../../../policy/installed.ts";
import { loginCommand } from "../../../providers/provider.ts";
import { chooseWork, type LoopState, NEW_LOOP, type Wait } from "../../../sessions/loop-state.ts";
import { isCapReached } from "../../../sessions/outcome.ts";
import { afterSessionInRound, type Moment, type Report } from "../../../sessions/warden/loop/after-session.ts";
import type { Store } from "../../../sessions/warden/loop/store.ts";
import type { Warden } from "../../../warden/context.ts";
import { gateStatus } from "../../../warden/gate-client.ts";
import type { TaskRow } from "../../task-list.ts";
import { findUnusable, mayBeUnusable } from "./unusable.ts";

const ALERT = "task-provider:";

/** `text` follows "because". With a `next` step, the owner is alerted. */
type Hold = { text: string; next?: string };

const CAPPED: Hold = { text: "the daily cap is reached" };
/** It makes a rejected login count as missing. */
const LOGIN_WAIT: Wait = { reason: "login", fromMs: 0, untilMs: 0 };

export type ProviderHolds = ReturnType<typeof createProviderHolds>;

function findHold(provider: string, gate: LoginStatus | undefined, wait: Wait | undefined): Hold | undefined {
  const login = gate?.isNative ? undefined : gate && providerStatus(gate, provider)?.login;
  if (login === null || (login?.rejected && wait?.reason === "login"))
    return { text: `the provider "${provider}" needs a login`, next: `Run \`${loginCommand(provider)}\`.` };
  if (!wait || !["busy", "limit", "credit"].includes(wait.reason)) return undefined;
  const until = `${shortTime(wait.untilMs)} UTC`;
  if (wait.reason !== "credit") return { text: `the provider "${provider}" is not available until ${until}` };
  return {
    text: `the account at "${provider}" is out of credit`,
    next: `Add credit. It is tried again at ${until}, or after \`walledbox resume\`.`,
  };
}

export function createProviderHolds({ alerts }: Pick<Warden, "alerts">) {
  /** Each provider backs off by the loop's own rules. A new warden tries each once more. */
  const states = new Map<string, LoopState>();
  let gate: LoginStatus | undefined;
  /** The loop's wait for the box's own provider, while other tasks go past. */
  let ownWait: Wait | undefined;

  function findProviderHold(provider: string): Hold | undefined {
    const wait = states.get(provider)?.wait;
    return findHold(provider, gate, wait && wait.untilMs > Date.now() ? wait : undefined);
  }
  const isCapped = (provider: string) => gate !== undefined && isCapReached(focusOnProvider(gate, provider));
  const isElsewhere = (settings: Installed, request: AgentRequest) =>
    chooseProvider(settings, request) !== chooseProvider(settings);

  /** A provider other than the box's that one of these tasks can use now. */
  function findOther(settings: Installed, runnable: TaskRow[]): string | undefined {
    const others = runnable
      .filter((row) => isElsewhere(settings, row) && !findUnusable(settings, gate, row))
      .map((row) => chooseProvider(settings, row));
    return [...new Set(others)].find((provider) => !findProviderHold(provider) && !isCapped(provider));
  }

  /** By provider. Tasks of the box's own are held only to let others past, since the loop waits for it otherwise. */
  function list(settings: Installed, runnable: TaskRow[]): Map<string, Hold> {
    const providers = new Set(runnable.map((row) => chooseProvider(settings, row)));
    const own = chooseProvider(settings);
    const hasOwn = providers.delete(own);
    const canOthersRun = findOther(settings, runnable) !== undefined;
    // A cap that stops every task is the loop's to wait for.
    const canAnyRun = canOthersRun || (hasOwn && !isCapped(own));
    const capOf = (provider: string) => (canAnyRun && isCapped(provider) ? CAPPED : undefined);
    const holds = new Map<string, Hold>();
    for (const provider of providers) {
      const hold = findProviderHold(provider) ?? capOf(provider);
      if (hold) holds.set(provider, hold);
    }
    const ofOwn = hasOwn && (canOthersRun || ownWait) && (findHold(own, gate, ownWait ?? LOGIN_WAIT) ?? capOf(own));
    return ofOwn ? holds.set(own, ofOwn) : holds;
  }

  /** Why each task that is held cannot have a session, by its id. */
  function reasons(settings: Installed, runnable: TaskRow[]): Map<string, string> {
    const holds = list(settings, runnable);
    const found = new Map<string, string>();
    for (const row of runnable) {
      const text = findUnusable(settings, gate, row) ?? holds.get(chooseProvider(settings, row))?.text;
      if (text) found.set(row.id, text);
    }
    return found;
  }

  return {
    isElsewhere,
    /** The provider by which the loop decides whether a session may start. */
    nextProvider(settings: Installed, runnable: TaskRow[]): string {
      const held = reasons(settings, runnable);
      const first = runnable.find(({ id }) => !held.has(id));
      return findOther(settings, runnable) ?? chooseProvider(settings, first);
    },
    /** Takes over the loop's wait while other tasks can run, and hands it back after. Gives whether the loop may go on. */
    moveOwnWait(settings: Installed, runnable: TaskRow[], store: Store): boolean {
      const { wait } = store.get();
      const canOthersRun = chooseWork(store.get()) !== "work" && findOther(settings, runnable) !== undefined;
      if (canOthersRun && wait?.isForProvider && wait.untilMs > Date.now()) {
        ownWait = wait;
        store.update((state) => ({ ...state, wait: undefined }));
        return true;
      }
      if (!ownWait || (canOthersRun && ownWait.untilMs > Date.now())) return false;
      const rest = ownWait;
      ownWait = undefined;
      if (rest.untilMs > Math.max(Date.now(), wait?.untilMs ?? 0)) store.update((state) => ({ ...state, wait: rest }));
      return false;
    },
    endWaits(): void {
      ownWait = undefined;
      for (const [provider, state] of states) states.set(provider, { ...state, wait: undefined });
    },
    whyUnusable: (settings: Installed, row: TaskRow) => findUnusable(settings, gate, row),
    /** Asks the gate, unless its answer can hold up none of these tasks. */
    async refresh(settings: Installed, rows: TaskRow[]): Promise<void> {
      if (rows.some((row) => mayBeUnusable(settings, row))) gate = (await gateStatus())?.logins;
    },
    reasons,
    alert(settings: Installed, runnable: TaskRow[]): void {
      const holds = list(settings, runnable);
      for (const cause of alerts.causes())
        if (cause.startsWith(ALERT) && !holds.get(cause.slice(ALERT.length))?.next) alerts.clear(cause);
      for (const [provider, { text, next }] of holds)
        if (next) alerts.raise({ cause: `${ALERT}${provider}`, text: `Some tasks wait, because ${text}.`, next });
    },
    /** Takes the end of a session at a provider other than the box's. */
    async settle(provider: string, report: Report, startedAtMs: number, moment: Moment): Promise<void> {
      gate = (await gateStatus())?.logins;
      const login = gate && providerStatus(gate, provider)?.login;
      // The wait for a login lasts only while the gate says that it needs one, so any other must not spin.
      const isUnconfirmed = report.outcome === "needs-login" && login !== null && !login?.rejected;
      const known = isUnconfirmed ? { ...report, outcome: "back-off" as const } : report;
      states.set(provider, afterSessionInRound(states.get(provider) ?? NEW_LOOP, known, startedAtMs, moment));
    },
  };
}
