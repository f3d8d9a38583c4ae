import { commandFor } from "../../box/cli/open-box.ts";
import type { Box } from "../../engine/boxes.ts";
import { plainLine } from "../../lib/plain-text.ts";
import { isActive } from "../task.ts";
import type { TaskList } from "../task-list.ts";

/** The list's own reason is as old as the warden's last moment. */
export function holdReason(box: Box, { heldBecause }: TaskList): string | undefined {
  if (box.parts.warden === "running") return heldBecause;
  return box.state === "stopped" ? "the box is stopped" : "the warden is not running";
}

/** Undefined unless a task is being kept from running. */
export function describeHold(box: Box, list: TaskList): string | undefined {
  const reason = holdReason(box, list)?.replace(/\.$/, "");
  const isDown = box.parts.warden !== "running";
  const isKept = list.tasks.some(
    ({ state }) => state === "queued" || (isDown && (isActive(state) || state === "scheduled")),
  );
  if (!reason || !isKept) return undefined;
  return plainLine(`The queue is held, because ${reason}.${isDown ? ` Run ${commandFor(box.name, "start")}.` : ""}`);
}
