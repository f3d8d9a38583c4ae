import type { Loop } from "../../sessions/warden/loop/loop.ts";
import type { Warden } from "../../warden/context.ts";
import type { Queue } from "./queue.ts";

export function serveUndoTask(_warden: Warden, _queue: Queue, _loop: Loop): void {}
