import agents from "../agents/cli/commands.ts";
import audit from "../audit/cli/commands.ts";
import backups from "../backups/cli/commands.ts";
import box from "../box/cli/commands.ts";
import check from "../check/cli/commands.ts";
import config from "../config/cli/commands.ts";
import dashboard from "../dashboard/cli/commands.ts";
import demo from "../demo/cli/commands.ts";
import doctor from "../doctor/cli/commands.ts";
import evals from "../eval/cli/commands.ts";
import fleet from "../fleet/cli/commands.ts";
import harness from "../harness/cli/commands.ts";
import heartbeat from "../heartbeat/cli/commands.ts";
import inbox from "../inbox/cli/commands.ts";
import journal from "../journal/cli/commands.ts";
import kill from "../kill/cli/commands.ts";
import type { Commands } from "../lib/commands.ts";
import login from "../login/cli/commands.ts";
import network from "../network/cli/commands.ts";
import proposals from "../proposals/cli/commands.ts";
import providers from "../providers/cli/commands.ts";
import push from "../push/cli/commands.ts";
import secrets from "../secrets/cli/commands.ts";
import sessions from "../sessions/cli/commands.ts";
import setup from "../setup/cli/commands.ts";
import status from "../status/cli/commands.ts";
import storage from "../storage/cli/commands.ts";
import tasks from "../tasks/cli/commands.ts";
import undo from "../undo/cli/commands.ts";
import { canAsk } from "./ask.ts";
import { adviseOnUsage, explainUnknownCommand } from "./mistakes.ts";
import { buildProgram, runAndReport } from "./program.ts";

// Within each group of `--help`, commands appear in this order.
const FEATURES: Commands[] = [
  demo,
  login,
  status,
  tasks,
  sessions,
  inbox,
  push,
  box,
  setup,
  doctor,
  undo,
  backups,
  providers,
  journal,
  dashboard,
  kill,
  config,
  secrets,
  proposals,
  network,
  storage,
  check,
  heartbeat,
  audit,
  fleet,
  agents,
  harness,
  evals,
  { completions: ["Advanced", "print a shell completion script", () => import("./completions.ts")] },
];

export const programWith = (isWanted: (name: string) => boolean) => buildProgram(FEATURES, isWanted);

async function run(args: string[]): Promise<unknown> {
  const mistake = explainUnknownCommand(args[0]);
  if (mistake) throw mistake;
  const program = await programWith((name) => args.includes(name));
  const isBare = args.length === 0 || (args.length === 2 && args[0] === "--box");
  if (!isBare) return program.parseAsync(args, { from: "user" }).catch(adviseOnUsage);
  if (!canAsk()) return program.outputHelp();
  return (await import("./menu/menu.ts")).menu({ box: args[1] ?? (process.env.WALLEDBOX_BOX || undefined) });
}

export const main = (args: string[]) => runAndReport(() => run(args));
