import type { TaskSettings } from "./settings.ts";

export function isWithinHours({ hours }: Pick<TaskSettings, "hours" | "time_zone">, _now: Date): boolean {
  return hours === "";
}
