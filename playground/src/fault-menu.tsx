import { useId, useState, type ReactElement } from "react";
import type { AcpControl } from "tantra-acp/server";
import { startPageServer } from "./page-server.js";
import type { Wire } from "./wire.js";

const LATENCY_MS = 800;

interface FaultMenuProps {
  wire: Wire;
  /** Only a server in this page can be broken from here: no port leads to a server's control. */
  control: AcpControl | undefined;
  sessionId: string | null;
}

interface Fault {
  name: string;
  hint: string;
  /** Without it, the fault is not to be had now. */
  inflict: (() => unknown) | undefined;
  /** For one that lasts. */
  on?: boolean;
}

export function FaultMenu({ wire, control, sessionId }: FaultMenuProps): ReactElement {
  const id = useId();
  const [slow, setSlow] = useState(false);
  const [storeDownOn, setStoreDownOn] = useState<AcpControl>();
  const storeDown = control !== undefined && storeDownOn === control;

  const network: Fault[] = [
    {
      name: "Lose the next prompt's response",
      hint: "The prompt arrives, and the socket dies",
      inflict: () => wire.loseNextResponse(),
    },
    {
      name: "Go half-open",
      hint: "Nothing passes, until the heartbeat notices",
      inflict: () => wire.goHalfOpen(),
    },
    {
      name: "Add latency",
      hint: `${LATENCY_MS} ms each way`,
      on: slow,
      inflict() {
        wire.setLatency(slow ? 0 : LATENCY_MS);
        setSlow(!slow);
      },
    },
  ];
  const toSession = (fault: "stealWriter" | "deleteSession"): Fault["inflict"] =>
    control && sessionId ? () => control[fault](sessionId) : undefined;
  const start: Fault = {
    name: "Run the demo in this page",
    hint: "The faults below need a server that the page controls",
    inflict: () => startPageServer(),
  };
  const server: Fault[] = [
    ...(control ? [] : [start]),
    {
      name: "Restart the server",
      hint: "It dies with no chance to write",
      inflict: control && (() => control.restart()),
    },
    {
      name: "Steal the writer",
      hint: "Another tab takes control",
      inflict: toSession("stealWriter"),
    },
    {
      name: "Delete the session",
      hint: "As another tab would",
      inflict: toSession("deleteSession"),
    },
    {
      name: "Take the store down",
      hint: "Every read and write fails",
      on: storeDown,
      inflict:
        control &&
        (() => {
          setStoreDownOn(storeDown ? undefined : control);
          return storeDown ? control.restoreStore() : control.makeStoreUnavailable();
        }),
    },
  ];

  const item = ({ name, hint, inflict, on }: Fault): ReactElement => (
    <button
      key={name}
      disabled={!inflict}
      aria-pressed={on}
      popoverTarget={id}
      popoverTargetAction="hide"
      onClick={() => void inflict?.()}
    >
      {name} <small>{hint}</small>
    </button>
  );
  return (
    <>
      <button popoverTarget={id} title="More ways to break it">
        Faults
      </button>
      <div id={id} popover="auto" className="pg-menu">
        <h2>Network</h2>
        {network.map(item)}
        <h2>Server</h2>
        {server.map(item)}
      </div>
    </>
  );
}
