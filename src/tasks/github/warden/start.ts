import type { Warden } from "../../../warden/context.ts";
import type { Queue } from "../../warden/queue.ts";

export function startGithub(_warden: Warden, _queue: Queue): void {}
