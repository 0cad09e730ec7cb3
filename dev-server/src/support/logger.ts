/** Where the server reports what it cannot tell a client. `console` is one. */
export interface Logger {
  warn(message: string, ...details: unknown[]): void;
  error(message: string, ...details: unknown[]): void;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
