import {
  useCallback,
  useEffect,
  useId,
  useRef,
  useState,
  type ReactElement,
  type Ref,
} from "react";
import type { PendingAsk } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { AskBody } from "./ask-body.js";
import { TimeLeft } from "./time-left.js";
import { Place, useDeliberate } from "./use-deliberate.js";

/** A box that is all in view can fall short of 1 by a fraction of a pixel. */
const IN_FULL_VIEW = 0.99;

interface SeveralProps {
  asks: readonly PendingAsk[];
  enabled: boolean;
  askerOf: (ask: PendingAsk) => string | null | undefined;
}

/**
 * Approvals that wait together. "Allow all" covers those that are in full view, and wakes anew
 * whenever the list changes.
 */
export function Several({ asks, enabled, askerOf }: SeveralProps): ReactElement {
  const [allows] = useState(() => new Map<string, () => void>());
  const [inView, setInView] = useState<Record<string, boolean>>({});
  const onView = useCallback(
    (askId: string, shows: boolean) => setInView((old) => ({ ...old, [askId]: shows })),
    [],
  );
  const covered = asks.filter(({ askId }) => inView[askId]);
  return (
    <>
      {asks.map((ask, index) => (
        <Place.Provider key={ask.askId} value={index}>
          <One
            ask={ask}
            enabled={enabled}
            asker={askerOf(ask)}
            onView={onView}
            allowRef={(allow) => {
              if (allow) allows.set(ask.askId, allow);
              else allows.delete(ask.askId);
            }}
          />
        </Place.Provider>
      ))}
      <Place.Provider value={asks.map(({ askId, toolCall }) => `${askId} ${toolCall?.id}`).join()}>
        <AllowAll
          enabled={enabled && covered.some(({ status }) => status === "answerable")}
          leftOut={asks.filter(({ askId }) => inView[askId] === false).length}
          onClick={() => covered.forEach(({ askId }) => allows.get(askId)?.())}
        />
      </Place.Provider>
    </>
  );
}

function One(props: {
  ask: PendingAsk;
  enabled: boolean;
  asker: string | null | undefined;
  onView: (askId: string, shows: boolean) => void;
  allowRef: Ref<() => void>;
}): ReactElement {
  const { asker, onView, ...body } = props;
  const { askId } = props.ask;
  const labels = useLabels();
  const id = useId();
  const box = useRef<HTMLFieldSetElement>(null);

  useEffect(() => {
    // Where nothing is laid out, as in jsdom, nothing scrolls.
    if (!("IntersectionObserver" in globalThis)) return onView(askId, true);
    const observer = new IntersectionObserver(
      (entries) => onView(askId, entries.at(-1)!.intersectionRatio >= IN_FULL_VIEW),
      { threshold: IN_FULL_VIEW },
    );
    observer.observe(box.current!);
    return () => observer.disconnect();
  }, [askId, onView]);

  return (
    <fieldset ref={box} className="acp-ask-one" aria-labelledby={`${id}-title`}>
      <div className="acp-ask-facts">
        {asker && <span>{labels.askedBy(asker)}</span>}
        <TimeLeft ask={props.ask} quiet />
      </div>
      <AskBody {...body} id={id} />
    </fieldset>
  );
}

function AllowAll(props: { enabled: boolean; leftOut: number; onClick: () => void }): ReactElement {
  const { enabled, leftOut, onClick } = props;
  const labels = useLabels();
  const deliberate = useDeliberate(enabled);
  const id = useId();
  return (
    <div className="acp-ask-options">
      <button
        type="button"
        className="acp-button"
        data-primary
        aria-describedby={id}
        {...deliberate(onClick)}
      >
        {labels.allowAll}
      </button>
      <span id={id} className="acp-ask-facts">
        {leftOut > 0 && labels.outOfView(leftOut)}
      </span>
    </div>
  );
}
