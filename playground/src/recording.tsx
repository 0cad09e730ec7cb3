import { useEffect, useRef, useState, type ReactElement } from "react";
import { startPageServer } from "./page-server.js";

/** Where a dropped JSON file is a recording. Elsewhere in a chat, it is an attachment. */
const DROP_ZONE = ".pg-bar, .pg-welcome";

/** Loads a recording that is picked or dropped. */
export function RecordingLoader(): ReactElement {
  const input = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState<string>();

  async function load(file: File | undefined): Promise<void> {
    if (!file) return;
    try {
      await startPageServer(await file.text());
      setProblem(undefined);
    } catch (error) {
      setProblem(`${file.name}: ${(error as Error).message}`);
    }
  }

  useEffect(() => {
    const inZone = ({ target }: DragEvent): boolean =>
      target instanceof Element && target.closest(DROP_ZONE) !== null;
    function allow(event: DragEvent): void {
      if (inZone(event)) event.preventDefault();
    }
    function drop(event: DragEvent): void {
      const file = event.dataTransfer?.files[0];
      if (!inZone(event)) return;
      // Else the browser would leave the page to show the file.
      event.preventDefault();
      if (file?.name.endsWith(".json") || (event.target as Element).closest(".pg-bar"))
        void load(file);
    }
    addEventListener("dragover", allow);
    addEventListener("drop", drop, { capture: true });
    return () => {
      removeEventListener("dragover", allow);
      removeEventListener("drop", drop, { capture: true });
    };
  }, []);

  return (
    <>
      <button
        title="Play a recording in this page. You can also drop one here."
        onClick={() => input.current?.click()}
      >
        Load
      </button>
      <input
        ref={input}
        hidden
        type="file"
        accept=".json"
        aria-label="Recording"
        onChange={({ target }) => {
          void load(target.files?.[0]);
          target.value = "";
        }}
      />
      {problem && (
        <p role="alert">
          {problem} <button onClick={() => setProblem(undefined)}>Dismiss</button>
        </p>
      )}
    </>
  );
}

/** What an empty transcript shows. */
export function RecordingHint(): ReactElement {
  return (
    <div className="pg-welcome">
      <h2>A recording is loaded</h2>
      <p>Each prompt plays its next turn, whatever you type. A new session starts it again.</p>
    </div>
  );
}
