export type Output = {
  stdout: string;
  stderr: string;
  /** The start of `stdout` was dropped. Whoever parses it must not take the rest for the whole. */
  isCut: boolean;
};

export const MAX_STDOUT_MIB = 8;
