import type { TantraAcpError } from "../errors.js";
import type { ClientOptions } from "../options.js";
import type { SessionHost } from "./session.js";

/** What the session code needs of the client around it. */
export interface Host extends SessionHost {
  readonly options: ClientOptions;
  /** Like `publish`, but once for a whole burst of frames. */
  publishSoon(): void;
  report(error: TantraAcpError): void;
  /** Ends the connection until the app connects again. */
  fail(error: TantraAcpError): void;
}
