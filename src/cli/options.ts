/** The options that commands share. Every command takes `--box`. */
export type BoxOptions = { box?: string; json?: boolean; yes?: boolean };

export const YES_TO_ENGINE = "if no engine answers, install Debian's Docker and run a private one";
