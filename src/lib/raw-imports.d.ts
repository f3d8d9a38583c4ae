/** A shell script as text, so that it can be a real file that shellcheck reads. */
declare module "*.sh?raw" {
  const text: string;
  export default text;
}

declare module "*.pl?raw" {
  const text: string;
  export default text;
}

declare module "*.browser.js?raw" {
  const text: string;
  export default text;
}
