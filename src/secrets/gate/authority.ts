// A box's own CA, which signs a certificate for each host that has a secret. Its key never leaves the gate.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "../../lib/program.ts";
import { writeAtomically } from "../../lib/write-atomically.ts";

const AUTHORITY_DAYS = 36_500;
/** The gate makes a new one each day, so this is only room for a clock that jumps. */
const HOST_DAYS = 90;

/** A new key and then its certificate, in PEM. */
async function issue(subject: string, days: number, extensions: string[], signer: string[] = []): Promise<string> {
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"];
  const fields = ["-subj", subject, "-days", String(days), ...extensions.flatMap((each) => ["-addext", each])];
  return String(await runProgram("openssl", ["req", "-x509", ...key, ...fields, ...signer]));
}

export function openAuthority(folder: string) {
  const path = join(folder, "secrets-ca.pem");
  /** Empty if there is no CA yet, or its file is damaged. */
  const certificate = () =>
    (existsSync(path) &&
      /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n/.exec(readFileSync(path, "utf8"))?.[0]) ||
    "";
  return {
    certificate,
    async createIfMissing(): Promise<void> {
      if (certificate()) return;
      const extensions = ["basicConstraints=critical,CA:TRUE,pathlen:0", "keyUsage=critical,keyCertSign,cRLSign"];
      writeAtomically(path, await issue("/CN=walledbox secrets CA", AUTHORITY_DAYS, extensions), 0o600);
    },
    certify(host: string): Promise<string> {
      const uses = [
        "basicConstraints=critical,CA:FALSE",
        "keyUsage=critical,digitalSignature",
        "extendedKeyUsage=serverAuth",
      ];
      // A common name is limited to 64 characters, so the host is named only in the extension.
      return issue(
        "/CN=walledbox gate",
        HOST_DAYS,
        [...uses, `subjectAltName=DNS:${host}`],
        ["-CA", path, "-CAkey", path],
      );
    },
  };
}
