/** A script as text, so that it can be a real file that a linter reads. scripts/build.mjs lists the endings. */
declare module "*?raw" {
  const text: string;
  export default text;
}
