import { useEffect, useRef, useState, type ReactElement } from "react";
import { useFiles } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { IconButton } from "../shared/icon.js";
import { useLatest } from "../shared/use-latest.js";

type OnFiles = (files: File[], folders?: string[]) => void;

/**
 * The three ways to attach a file: this button, a paste in its composer, and a drop anywhere on
 * its chat. There is none where the server takes no files.
 */
export function AttachControl({ onFiles }: { onFiles: OnFiles }): ReactElement | null {
  const accepts = useFiles(({ limits }) => limits?.accepts);
  return accepts ? <Control accepts={accepts} onFiles={onFiles} /> : null;
}

function Control(props: { accepts: readonly string[]; onFiles: OnFiles }): ReactElement {
  const labels = useLabels();
  const input = useRef<HTMLInputElement>(null);
  const latest = useLatest(props.onFiles);
  const [dragging, setDragging] = useState(false);

  useEffect(() => {
    const composer = input.current!.closest<HTMLElement>(".acp-composer")!;
    const zone = composer.closest<HTMLElement>(".acp-chat") ?? composer;
    const stop = new AbortController();
    const on = <Type extends keyof HTMLElementEventMap>(
      target: HTMLElement,
      type: Type,
      listener: (event: HTMLElementEventMap[Type]) => void,
    ): void => {
      target.addEventListener(type, listener);
      stop.signal.addEventListener("abort", () => target.removeEventListener(type, listener));
    };
    const take = (event: Event, from: DataTransfer | null): void => {
      const files = [...(from?.files ?? [])];
      if (files.length === 0) return;
      event.preventDefault();
      const folders = foldersIn(from!);
      latest.current(
        files.filter(({ name }) => !folders.includes(name)),
        folders,
      );
    };

    on(
      composer,
      "paste",
      (event) => isRichText(event.clipboardData) || take(event, event.clipboardData),
    );
    on(zone, "dragover", (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(true);
    });
    on(zone, "dragleave", ({ relatedTarget }) => {
      if (!zone.contains(relatedTarget as Node | null)) setDragging(false);
    });
    on(zone, "drop", (event) => {
      setDragging(false);
      take(event, event.dataTransfer);
    });
    return () => stop.abort();
  }, [latest]);

  return (
    <>
      <IconButton icon="paperclip" label={labels.attach} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        multiple
        hidden
        accept={pickerFilterFor(props.accepts)}
        onChange={({ target }) => {
          props.onFiles([...(target.files ?? [])]);
          // So that choosing the same file again is a change.
          target.value = "";
        }}
      />
      {dragging && <div className="acp-drop">{labels.dropFiles}</div>}
    </>
  );
}

/** A picker goes by the system's types, and would hide many text files that are taken. */
function pickerFilterFor(accepts: readonly string[]): string | undefined {
  const takesAnyText = accepts.some((type) => /^(\*\/\*|text\/(\*|plain))$/.test(type));
  return takesAnyText ? undefined : accepts.join();
}

/** Office programs put a picture of the copied cells beside their text, and the text is what is meant. */
function isRichText(clipboard: DataTransfer | null): boolean {
  return ["text/plain", "text/html"].every((type) => clipboard?.types?.includes(type));
}

/** A folder is listed among the files, and fails only when it is read. */
function foldersIn({ items }: Partial<DataTransfer>): string[] {
  const entries = Array.from(items ?? [], (item) => item.webkitGetAsEntry?.());
  return entries.flatMap((entry) => (entry?.isDirectory ? entry.name : []));
}
