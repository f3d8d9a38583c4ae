// A file's name need not be UTF-8. In latin1 each byte is one character, so a string holds any name as it is.
export const toLatin1 = (text: string) => Buffer.from(text).toString("latin1");
export const fromLatin1 = (name: string) => Buffer.from(name, "latin1").toString();
