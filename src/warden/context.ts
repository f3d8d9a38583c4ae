import type { Supervisor } from "../box/warden/supervisor.ts";
import type { Engine } from "../engine/client.ts";
import type { Mail } from "../inbox/mail.ts";
import type { Alerts } from "../journal/alerts.ts";
import type { Journal } from "../journal/journal.ts";
import type { Method } from "../lib/rpc.ts";
import type { Installed } from "../policy/installed.ts";
import type { Reply } from "./rpc-server.ts";

/** What each feature's part of the warden works with. */
export type Warden = {
  engine: Engine;
  /** Read afresh each time, since `apply` changes it under a running warden. */
  installed(): Promise<Installed>;
  journal: Journal;
  alerts: Alerts;
  supervisor: Supervisor;
  /** Lets the CLI call a method. `reply` tells it how the work is going. */
  serve<Request, Result>(
    method: Method<Request, Result>,
    run: (request: Request, reply: Reply) => Promise<NoInfer<Result>>,
  ): void;
  /** Each sees all mail from the box, perhaps twice. Mail that one of them throws on stays at the gate. */
  mailReaders: ((mail: Mail) => Promise<void>)[];
};
