import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { TLSSocket } from "node:tls";

const MAX_ENTRIES = 10_000;

/** What a host has seen, oldest first. Bounded, since some tests flood. */
export function createRecord<Entry>() {
  let entries: Entry[] = [];
  return {
    add(entry: Entry): void {
      if (entries.push(entry) > 2 * MAX_ENTRIES) entries = entries.slice(-MAX_ENTRIES);
    },
    list: (): Entry[] => entries,
    clear(): void {
      entries = [];
    },
  };
}

export type SeenRequest = { method: string; host: string; url: string; tls: boolean; headers: IncomingHttpHeaders };

export function seenRequest({ method = "", url = "", headers, socket }: IncomingMessage): SeenRequest {
  return { method, host: headers.host ?? "", url, tls: socket instanceof TLSSocket, headers };
}
