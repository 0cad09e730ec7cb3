import { useRef, useState, type ReactElement, type ReactNode } from "react";
import { fileOf, isPicture, type ContentBlock, type FileInfo } from "tantra-acp/client";
import { useAcpStore, useFiles } from "tantra-acp/react";
import { useLabels, useOptions } from "../options.js";
import { Icon, RemoveButton } from "../shared/icon.js";
import { errorMessage } from "../shared/text.js";
import { inlinePictureOf, nameOf, saveAs, sourceOf, uriOf } from "./blocks.js";
import { usePicture } from "./use-picture.js";

export interface AttachmentsProps {
  sessionId: string | null | undefined;
  /** Those that are no files, such as text, are left out. */
  blocks: readonly ContentBlock[] | undefined;
  /** Gives each file a button that removes it. */
  onRemove?: (block: ContentBlock) => void;
}

/**
 * A message's files. A picture is fetched when it comes into view, and any other file is a card
 * that downloads it. One that is still uploading shows its progress.
 *
 * @example
 * <Attachments sessionId={sessionId} blocks={entry.content} />
 */
export function Attachments({
  sessionId,
  blocks = [],
  onRemove,
}: AttachmentsProps): ReactElement | null {
  const labels = useLabels();
  const files = blocks.filter(fileOf);
  if (files.length === 0) return null;
  return (
    <ul className="acp acp-files" aria-label={labels.attachments}>
      {files.map((block, index) => {
        const file = fileOf(block)!;
        const inline = onRemove ? undefined : inlinePictureOf(block);
        if (inline) return <InlinePicture key={index} src={inline} name={nameOf(file)} />;
        // Not by its address, which changes when an upload becomes part of the transcript.
        const key = (onRemove && uriOf(block)) || `${index} ${file.name}`;
        return (
          <Attachment key={key} sessionId={sessionId ?? undefined} block={block} file={file}>
            {onRemove && (
              <RemoveButton
                label={labels.removeFile(nameOf(file))}
                onRemove={() => onRemove(block)}
              />
            )}
          </Attachment>
        );
      })}
    </ul>
  );
}

/** It needs no store, so that a tool's card can still be rendered alone. */
function InlinePicture({ src, name }: { src: string; name: string }): ReactElement {
  return (
    <li className="acp-file" data-picture="">
      <span className="acp-file-face">
        <img src={src} alt={name} />
      </span>
    </li>
  );
}

interface AttachmentProps {
  sessionId: string | undefined;
  block: ContentBlock;
  file: FileInfo;
  children: ReactNode;
}

function Attachment({ sessionId, block, file, children }: AttachmentProps): ReactElement {
  const labels = useLabels();
  const { allowImage } = useOptions();
  const { files } = useAcpStore();
  const upload = useFiles(({ uploads }) => uploads.get(uriOf(block)));
  const item = useRef<HTMLLIElement>(null);
  const source = sourceOf(block);
  const remote = source instanceof URL ? source : undefined;
  const allowed = remote && allowImage(remote) ? remote.href : undefined;
  const picture = usePicture(
    item,
    sessionId,
    isPicture(file.mimeType) && source ? block : undefined,
    allowed,
  );
  const [download, setDownload] = useState<{ busy?: true; error?: string }>({});
  const name = nameOf(file);

  function save(): void {
    if (download.busy) return;
    setDownload({ busy: true });
    files.read(sessionId, block).then(
      (blob) => (saveAs(blob, name), setDownload({})),
      (error: unknown) => setDownload({ error: errorMessage(error) }),
    );
  }

  const face = picture ? (
    picture.src && (
      <img src={picture.src} alt={name} referrerPolicy="no-referrer" onError={picture.fail} />
    )
  ) : (
    <>
      <Icon name={download.busy ? "spinner" : "file"} />
      <bdi className="acp-clip">{name}</bdi>
      {file.size !== undefined && <small>{labels.fileSize(file.size)}</small>}
    </>
  );
  const shared = { className: "acp-file-face", title: name };
  const action = { ...shared, "aria-label": labels.download(name) };

  return (
    <li ref={item} className="acp-file" data-picture={picture && ""} data-status={upload?.status}>
      {source === "store" && (
        <button type="button" aria-busy={download.busy} onClick={save} {...action}>
          {face}
        </button>
      )}
      {remote && (
        <a href={remote.href} download={name} target="_blank" rel="noopener noreferrer" {...action}>
          {face}
        </a>
      )}
      {!source && <span {...shared}>{face}</span>}
      {upload?.status === "uploading" && (
        <progress value={upload.progress} aria-label={labels.uploading(name)} />
      )}
      {children}
      {download.error && <p role="alert">{labels.downloadFailed(name, download.error)}</p>}
    </li>
  );
}
