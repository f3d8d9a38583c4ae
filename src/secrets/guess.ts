const SECRET_NAME = /TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(?:^|_)(?:KEY|PASS|PWD|PAT|AUTH|DSN|SALT)(?:_|$)/i;
const LOGIN_IN_URL = /:\/\/[^/\s]+@/;

const looksRandom = (word: string) => /\d/.test(word) && /[a-z]/i.test(word);

/** For variables that the owner did not call secret, such as those of an env file. */
export function looksSecret(name: string, value: string): boolean {
  if (/^(?:true|false|)$/i.test(value)) return false;
  return SECRET_NAME.test(name) || LOGIN_IN_URL.test(value) || (value.match(/[\w+=-]{16,}/g) ?? []).some(looksRandom);
}
