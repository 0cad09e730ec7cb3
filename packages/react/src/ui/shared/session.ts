/** The props of every part that shows one session. */
export interface SessionProps {
  /** Null or undefined while no session is open. */
  sessionId: string | null | undefined;
}
