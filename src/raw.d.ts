/** A file imported as text, such as a script that runs in a pod. */
declare module '*?raw' {
  const text: string;
  export default text;
}
