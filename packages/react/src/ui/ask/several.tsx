import { useId, useState, type ReactElement, type Ref } from "react";
import type { PendingAsk } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { AskBody } from "./ask-body.js";
import { TimeLeft } from "./time-left.js";
import { Place, useDeliberate } from "./use-deliberate.js";

interface SeveralProps {
  asks: readonly PendingAsk[];
  enabled: boolean;
  askerOf: (ask: PendingAsk) => string | null | undefined;
}

/**
 * Approvals that wait together. "Allow all" comes after the last, so it cannot be reached without
 * passing each, and it wakes anew whenever the list changes.
 */
export function Several({ asks, enabled, askerOf }: SeveralProps): ReactElement {
  const [allows] = useState(() => new Map<string, () => void>());
  const covered = asks.map(({ askId, toolCall }) => `${askId} ${toolCall?.id}`).join();
  return (
    <>
      {asks.map((ask, index) => (
        <Place.Provider key={ask.askId} value={index}>
          <One
            ask={ask}
            enabled={enabled}
            asker={askerOf(ask)}
            allowRef={(allow) => {
              if (allow) allows.set(ask.askId, allow);
              else allows.delete(ask.askId);
            }}
          />
        </Place.Provider>
      ))}
      <Place.Provider value={covered}>
        <AllowAll
          enabled={enabled && asks.some(({ status }) => status === "answerable")}
          onClick={() => asks.forEach(({ askId }) => allows.get(askId)?.())}
        />
      </Place.Provider>
    </>
  );
}

function One(props: {
  ask: PendingAsk;
  enabled: boolean;
  asker: string | null | undefined;
  allowRef: Ref<() => void>;
}): ReactElement {
  const { asker, ...body } = props;
  const labels = useLabels();
  const id = useId();
  return (
    <fieldset className="acp-ask-one" aria-labelledby={`${id}-title`}>
      <div className="acp-ask-facts">
        {asker && <span>{labels.askedBy(asker)}</span>}
        <TimeLeft ask={props.ask} quiet />
      </div>
      <AskBody {...body} id={id} />
    </fieldset>
  );
}

function AllowAll({ enabled, onClick }: { enabled: boolean; onClick: () => void }): ReactElement {
  const labels = useLabels();
  const deliberate = useDeliberate(enabled);
  return (
    <div className="acp-ask-options">
      <button type="button" className="acp-button" data-primary {...deliberate(onClick)}>
        {labels.allowAll}
      </button>
    </div>
  );
}
