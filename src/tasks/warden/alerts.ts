import type { Warden } from "../../warden/context.ts";
import type { Queue } from "./queue.ts";

export function startTaskAlerts(_warden: Warden, _queue: Queue): void {}
