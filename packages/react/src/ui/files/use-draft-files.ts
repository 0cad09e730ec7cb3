import { useCallback, useEffect, useMemo, useState } from "react";
import type { ContentBlock } from "tantra-acp/client";
import { useAcpStore, type SetDraft } from "tantra-acp/react";
import { usePromptDraft } from "../composer/use-prompt-draft.js";
import { useLabels } from "../options.js";
import { joinDrafts } from "../shared/text.js";
import { decodeLinks, encodeLinks, filesDraftId, uriOf } from "./blocks.js";

interface DraftFiles {
  links: ContentBlock[];
  /** The links as a draft holds them. */
  encoded: string;
  setEncoded: SetDraft;
  /** Why files were taken out again. Each names its file. */
  refusals: string[];
  add: (files: File[]) => void;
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
    refusals: refused.sessionId === sessionId ? refused.messages : [],
    remove,
    add(chosen) {
      const { maxFiles = 0 } = files.getState().limits ?? {};
      const room = Math.max(0, maxFiles - links.length);
      const messages = chosen.slice(room).map(({ name }) => labels.tooManyFiles(name, maxFiles));
      setRefused({ sessionId, messages });
      const added = encodeLinks(chosen.slice(0, room).map(files.attach));
      setEncoded((old) => joinDrafts(old, added));
    },
    clear() {
      setEncoded("");
      setRefused({ sessionId, messages: [] });
    },
  };
}
