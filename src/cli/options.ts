/** The options that commands share. Every command takes `--box`. */
export type BoxOptions = {
  box?: string;
  json?: boolean;
  yes?: boolean;
  /** Not a flag: the command leaves the box as it is. */
  isReadOnly?: boolean;
};

export const YES_TO_ENGINE =
  "if no container engine is running, install Docker from Debian's packages and start a private one";
