import { memo, useState, useSyncExternalStore, type ReactElement } from "react";
import type { Wire, WireEvent } from "./wire.js";

const DIRECTIONS = { sent: "↑", received: "↓", socket: "•" };
const MOST_ROWS = 200;

/** The latest frames of every client, newest first, each with its cursor. */
export function Inspector({ wire }: { wire: Wire }): ReactElement {
  const live = useSyncExternalStore(wire.subscribe, wire.events);
  const [paused, setPaused] = useState<readonly WireEvent[]>();
  const [filter, setFilter] = useState("");
  const wanted = filter.trim().toLowerCase();
  const events = (paused ?? live).filter(
    (event) => !wanted || searchTextOf(event).includes(wanted),
  );

  function clear(): void {
    wire.clear();
    setPaused(undefined);
  }

  return (
    <section className="pg-inspector" aria-label="Wire inspector">
      <div className="pg-pane-head">
        <h2>Wire</h2>
        <input
          type="search"
          aria-label="Filter frames"
          placeholder="Filter"
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
        <button
          aria-pressed={paused !== undefined}
          onClick={() => setPaused(paused ? undefined : live)}
        >
          Pause
        </button>
        <button onClick={clear}>Clear</button>
      </div>
      <p className="pg-hint">
        Each stored update has a <span className="pg-cursor">cursor</span>. Drop the socket, and see{" "}
        <code>session/resume</code> ask only for what came after the last one.
      </p>
      <ol>
        {events
          .slice(-MOST_ROWS)
          .toReversed()
          .map((event) => (
            <Frame key={event.id} event={event} />
          ))}
      </ol>
      {events.length > MOST_ROWS && (
        <p className="pg-hint">{events.length - MOST_ROWS} earlier frames. Filter to find one.</p>
      )}
    </section>
  );
}

const Frame = memo(function WireFrame({ event }: { event: WireEvent }): ReactElement {
  const [open, setOpen] = useState(false);
  const frame = parse(event.text);
  return (
    <li data-kind={event.kind}>
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <span className="pg-client">{event.client}</span>{" "}
          <span className="pg-direction" title={event.kind}>
            {DIRECTIONS[event.kind]}
          </span>{" "}
          <span className="pg-name">{frame ? nameOf(frame, event) : event.text}</span>{" "}
          <span className="pg-cursor">{cursorOf(frame)}</span>
        </summary>
        {open && <pre>{frame ? JSON.stringify(frame, null, 2) : event.text}</pre>}
      </details>
    </li>
  );
});

const searchTexts = new WeakMap<WireEvent, string>();

/** What a frame's row shows, and the frame itself. */
function searchTextOf(event: WireEvent): string {
  if (!searchTexts.has(event)) {
    const frame = parse(event.text);
    const name = frame ? nameOf(frame, event) : event.text;
    const row = [event.client, DIRECTIONS[event.kind], name, cursorOf(frame)].join(" ");
    searchTexts.set(event, `${row}\n${event.text}`.toLowerCase());
  }
  return searchTexts.get(event)!;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The text or number at a dotted path. Another server may send anything. */
function read(value: unknown, path: string): string | undefined {
  const found = path.split(".").reduce((at, key) => Reflect.get(Object(at), key), value);
  return typeof found === "string" || typeof found === "number" ? String(found) : undefined;
}

function nameOf(frame: unknown, { heartbeat, kind }: WireEvent): string {
  if (heartbeat) return kind === "sent" ? "ping" : "pong";
  const id = read(frame, "id");
  const error = read(frame, "error.message");
  const name = read(frame, "params.update.sessionUpdate") ?? read(frame, "method");
  return `${name ?? (error ? `error: ${error}` : "result")}${id === undefined ? "" : ` #${id}`}`;
}

function cursorOf(frame: unknown): string | undefined {
  const after = read(frame, "params.replayFrom.cursor");
  return after ? `after ${after}` : read(frame, "params.update._meta.tantra.cursor");
}
