import { useEffect, useState, type ReactElement } from "react";
import type { PendingAsk } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";

const WARNING_SECONDS = 30;

/**
 * How long an ask can still be answered, if it has a deadline. A screen reader reads the count when
 * its user comes to it, and is interrupted only once, shortly before the end, unless it is `quiet`.
 */
export function TimeLeft(props: {
  ask: Pick<PendingAsk, "expiresAt" | "msLeft">;
  id?: string;
  quiet?: boolean;
}): ReactElement | null {
  const { expiresAt, msLeft } = props.ask;
  const labels = useLabels();
  const secondsLeft = (): number => Math.ceil(msLeft() / 1000);
  const [seconds, setSeconds] = useState(secondsLeft);
  useEffect(() => {
    if (!expiresAt) return undefined;
    const timer = setInterval(() => setSeconds(Math.ceil(msLeft() / 1000)), 250);
    return () => clearInterval(timer);
  }, [expiresAt, msLeft]);
  if (!expiresAt) return null;

  const soon = seconds <= WARNING_SECONDS;
  return (
    <span className="acp-time-left" data-soon={soon}>
      <Icon name="clock" />
      <span id={props.id} role="timer" aria-live="off">
        {seconds > 0 ? labels.timeLeft(seconds) : labels.expired}
      </span>
      <span className="acp-sr" aria-live="polite">
        {soon && !props.quiet && labels.expiresSoon}
      </span>
    </span>
  );
}
