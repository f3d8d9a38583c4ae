export const INTERRUPTED_EXIT_CODE = 130;

let controller: AbortController | undefined;

/** From the first call on, Ctrl-C aborts this signal so that work can wind down. A second Ctrl-C exits at once. */
export function interruption(): AbortSignal {
  if (controller) return controller.signal;
  const created = new AbortController();
  controller = created;
  for (const name of ["SIGINT", "SIGTERM"]) {
    process.on(name, () => {
      if (created.signal.aborted) process.exit(INTERRUPTED_EXIT_CODE);
      created.abort();
    });
  }
  return created.signal;
}

export function wasInterrupted(): boolean {
  return controller?.signal.aborted ?? false;
}
