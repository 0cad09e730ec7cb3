import { createContext, useContext, useEffect, useRef, useState, type MouseEvent } from "react";

/** About the time that a person needs to notice a new button and hold back a click. */
const ARMING_MS = 500;

/** Where a button is among others that come and go. When this changes, the button wakes anew. */
export const Place = createContext<string | number>(0);

interface Deliberate {
  /** The props of a button that calls `answer`. */
  (answer: () => void): {
    "aria-disabled": boolean;
    onPointerDown: () => void;
    onClick: (event: MouseEvent) => void;
  };
}

/**
 * Guards buttons that appear under the pointer against a click that was meant for what was there
 * before. They wake a moment after they become `enabled`.
 */
export function useDeliberate(enabled: boolean): Deliberate {
  const place = useContext(Place);
  const [armedAt, setArmedAt] = useState<typeof place>();
  const armed = armedAt === place;
  /** A press counts only for the place at which the button was awake when the press began. */
  const press = useRef<{ armedAt: typeof armedAt }>(undefined);

  useEffect(() => {
    if (!enabled) return undefined;
    const timer = setTimeout(() => setArmedAt(place), ARMING_MS);
    return () => {
      clearTimeout(timer);
      setArmedAt(undefined);
    };
  }, [enabled, place]);

  return (answer) => ({
    // Not `disabled`, which would drop the focus. Playwright waits for this attribute too.
    "aria-disabled": !(enabled && armed),
    onPointerDown: () => {
      press.current = { armedAt };
    },
    onClick: ({ isTrusted, detail: clicks }) => {
      const pressedEarly = press.current !== undefined && press.current.armedAt !== place;
      const stray = !armed || clicks > 1 || (clicks === 1 && pressedEarly);
      // A script, such as a test in jsdom, names the button that it means.
      if (enabled && !(isTrusted && stray)) answer();
    },
  });
}
