const REQUIRED = ["MessageChannel", "structuredClone", "TextEncoder"];

/** Without this, each one would show by itself, and only as an internal error of the server. */
export function requireGlobals(): void {
  const missing = REQUIRED.filter((name) => !(name in globalThis));
  if (missing.length === 0) return;
  throw new Error(
    `The test server needs ${missing.join(", ")}, which this environment lacks. Under Jest, wrap the config in withAcp from tantra-acp/jest.`,
  );
}
