/** What the listeners need of the box's secrets. */
export type BoundSecrets = {
  /** Undefined for a host that has no secret. Both functions take and give headers in Node's raw form. */
  swapFor(host: string): { outward(headers: string[]): string[]; inward(headers: string[]): string[] } | undefined;
  /** A key and a certificate for the host, in PEM, which the box trusts. */
  certify(host: string): Promise<string>;
  /** The text, with each secret replaced by its name. */
  mask(text: string): string;
};

export const NO_SECRETS: BoundSecrets = {
  swapFor: () => undefined,
  certify: () => Promise.reject(new Error("this gate has no secrets")),
  mask: (text) => text,
};
