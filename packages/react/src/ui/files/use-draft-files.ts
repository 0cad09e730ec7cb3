import { useCallback, useEffect, useMemo, useState } from "react";
import type { ContentBlock } from "tantra-acp/client";
import { useAcpStore, useFiles, type SetDraft } from "tantra-acp/react";
import { usePromptDraft } from "../composer/use-prompt-draft.js";
import { useLabels } from "../options.js";
import { joinDrafts } from "../shared/text.js";
import { useLatest } from "../shared/use-latest.js";
import { decodeLinks, encodeLinks, filesDraftId, uriOf } from "./blocks.js";

interface DraftFiles {
  links: ContentBlock[];
  /** The links as a draft holds them. */
  encoded: string;
  setEncoded: SetDraft;
  /** Why files were taken out again. Each names its file. */
  refusals: string[];
  /** `folders` names those that were dropped with the files, and cannot be attached. */
  add: (files: File[], folders?: string[]) => void;
  remove: (link: ContentBlock) => void;
  /** Empties the draft, and leaves its uploads to the prompt that is sent. */
  clear: () => void;
}

/** The files of the prompt that is being written. They upload at once, and are kept as its text is. */
export function useDraftFiles(sessionId: string | undefined, typing: boolean): DraftFiles {
  const { files } = useAcpStore();
  const labels = useLabels();
  const [encoded, setEncoded] = usePromptDraft(sessionId, typing, filesDraftId);
  const links = useMemo(() => decodeLinks(encoded), [encoded]);
  const [refused, setRefused] = useState({ sessionId, messages: [] as string[] });
  // Files past the limit. One of them takes the place of each file that turns out to be refused.
  const [extra, setExtra] = useState({ sessionId, files: [] as File[] });
  const spare = extra.sessionId === sessionId ? extra.files : [];
  const maxFiles = useFiles(({ limits }) => limits?.maxFiles ?? 0);

  function fill(chosen: File[]): void {
    setEncoded((old) => {
      const room = Math.max(0, maxFiles - decodeLinks(old).length);
      setExtra({ sessionId, files: chosen.slice(room) });
      return joinDrafts(old, encodeLinks(chosen.slice(0, room).map(files.attach)));
    });
  }
  const refill = useLatest(() => fill(spare));

  const remove = useCallback(
    (link: ContentBlock): void => {
      const others = (old: string): ContentBlock[] =>
        decodeLinks(old).filter((other) => uriOf(other) !== uriOf(link));
      setEncoded((old) => encodeLinks(others(old)));
      files.remove(link);
    },
    [files, setEncoded],
  );

  useEffect(() => {
    if (refused.messages.length > 0) refill.current();
  }, [refused, refill]);

  useEffect(() => {
    // Those of an earlier page, or of a restored prompt, are not being uploaded yet.
    for (const link of links) if (!files.getState().uploads.has(uriOf(link))) files.attach(link);

    function dropFailed(): void {
      for (const link of links) {
        const message = files.getState().uploads.get(uriOf(link))?.error?.message;
        if (!message) continue;
        remove(link);
        setRefused((old) => ({
          sessionId,
          messages: [...(old.sessionId === sessionId ? old.messages : []), message],
        }));
      }
    }
    dropFailed();
    return files.subscribe(dropFailed);
  }, [files, links, remove, sessionId]);

  return {
    links,
    encoded,
    setEncoded,
    refusals: [
      ...(refused.sessionId === sessionId ? refused.messages : []),
      ...spare.map(({ name }) => labels.tooManyFiles(name, maxFiles)),
    ],
    remove,
    add(chosen, folders = []) {
      setRefused({ sessionId, messages: folders.map(labels.isFolder) });
      fill(chosen);
    },
    clear() {
      setEncoded("");
      setExtra({ sessionId, files: [] });
      setRefused({ sessionId, messages: [] });
    },
  };
}
