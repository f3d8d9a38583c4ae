type Progress = (text: string) => void;

/**
 * Lets a request join the newest change, if that is the same one and has not ended. So a command that repeats an
 * interrupted one gets its result, and the work is not done twice.
 */
export function createJoinableChanges() {
  let newest: { key: string | undefined; follow(progress: Progress): Promise<unknown> } | undefined;
  return {
    /** Starts a change. With no `key`, nothing can join it. */
    start<T>(key: string | undefined, work: (progress: Progress) => Promise<T>, progress?: Progress): Promise<T> {
      const followers = progress ? [progress] : [];
      let stage: string | undefined;
      const result = work((text) => {
        stage = text;
        for (const tell of followers) tell(text);
      }).finally(() => {
        if (newest === change) newest = undefined;
      });
      const change = {
        key,
        follow(follower: Progress) {
          follower("Joining the same work, which is already under way");
          if (stage) follower(stage);
          followers.push(follower);
          return result;
        },
      };
      newest = change;
      return result;
    },
    /** The result of the change that has this key, or undefined if there is none to join. */
    join: (key: string, progress: Progress) => (newest?.key === key ? newest.follow(progress) : undefined),
  };
}
