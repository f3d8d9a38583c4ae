import type { Keeper } from "../box/warden/supervisor.ts";
import type { WardenReply } from "../box/warden-protocol.ts";
import type { Engine } from "../engine/client.ts";
import type { Alerts } from "../journal/alerts.ts";
import type { Journal } from "../journal/journal.ts";
import type { Installed } from "../policy/installed.ts";

/** What each of the warden's duties works with. */
export type Warden = {
  engine: Engine;
  /** Read afresh each time, since `install` changes it under a running warden. */
  installed(): Promise<Installed>;
  journal: Journal;
  alerts: Alerts;
  keeper: Keeper;
};

/** How the CLI reaches a duty. */
export type Duty<Request, Status> = {
  handle(request: Request, reply: (reply: WardenReply) => void): Promise<void>;
  status(): Status;
};
