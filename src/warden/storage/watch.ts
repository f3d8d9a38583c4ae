import type { StorageRequest, StorageStatus } from "../../messages/storage-control.ts";
import type { Duty, Warden } from "../duty.ts";

export type StorageWatch = Duty<StorageRequest, StorageStatus> & {
  /** While only repair sessions may run: what is large, as text for their prompt. Otherwise undefined. */
  shortage(): Promise<string | undefined>;
};

export async function startStorageWatch(_warden: Warden): Promise<StorageWatch> {
  return { handle: async () => {}, status: () => ({}), shortage: async () => undefined };
}
