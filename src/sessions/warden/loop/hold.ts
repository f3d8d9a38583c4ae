/** Lets short changes to the repository keep the next session from starting. They run one at a time. */
export function createHold() {
  let last: Promise<unknown> | undefined;
  return {
    during<T>(work: () => Promise<T>): Promise<T> {
      const result = (last ?? Promise.resolve()).then(work);
      const ended: Promise<unknown> = result
        .catch(() => {})
        .then(() => {
          if (last === ended) last = undefined;
        });
      last = ended;
      return result;
    },
    /** The caller must start its session without waiting for anything else. */
    async released(): Promise<void> {
      while (last) await last;
    },
  };
}
