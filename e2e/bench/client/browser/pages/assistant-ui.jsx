/**
 * assistant-ui as its guides to Streamdown and to long threads have it. Our hooks feed it, so both
 * pages pay the same for the wire and get a frame's chunks at once.
 */
import {
  AssistantRuntimeProvider,
  ComposerPrimitive,
  MessagePrimitive,
  ThreadPrimitive,
  unstable_useThreadMessageIds as useMessageIds,
  useExternalStoreRuntime,
} from "@assistant-ui/react";
import { StreamdownTextPrimitive } from "@assistant-ui/react-streamdown";
import { code } from "@streamdown/code";
import { useVirtualizer } from "@tanstack/react-virtual";
import { memo, useEffect, useMemo, useRef } from "react";
import { AcpProvider, useSession } from "tantra-acp/react";
import { offer } from "./page.tsx";
import "./streamdown.css";

function componentsWith(plugins) {
  const parts = { Text: memo(() => <StreamdownTextPrimitive plugins={plugins} defer />) };
  return {
    Message: () => (
      <MessagePrimitive.Root>
        <MessagePrimitive.Parts components={parts} />
      </MessagePrimitive.Root>
    ),
  };
}

const Thread = memo(function Thread({ highlight }) {
  const components = useMemo(() => componentsWith(highlight ? { code } : undefined), [highlight]);
  const scroller = useRef(null);
  const ids = useMessageIds();
  // oxlint-disable-next-line react/incompatible-library -- no React Compiler runs on this page
  const virtualizer = useVirtualizer({
    count: ids.length,
    getScrollElement: () => scroller.current,
    getItemKey: useMemo(() => (index) => ids[index], [ids]),
    estimateSize: () => 100,
  });
  // The page always follows its end, and a second writer of the position would fight that.
  virtualizer.shouldAdjustScrollPositionOnItemSizeChange = () => false;
  useEffect(() => {
    const box = scroller.current;
    const follow = new ResizeObserver(() => box.scrollTo(0, box.scrollHeight));
    follow.observe(box.firstChild, { box: "border-box" });
    return () => follow.disconnect();
  }, []);
  const rows = virtualizer.getVirtualItems();
  const paddingTop = rows[0]?.start ?? 0;
  const paddingBottom = virtualizer.getTotalSize() - (rows.at(-1)?.end ?? 0);
  return (
    <ThreadPrimitive.Root>
      <div ref={scroller} style={{ height: "80vh", width: 760, overflow: "auto" }}>
        <div style={{ paddingTop, paddingBottom }}>
          {rows.map(({ key, index }) => (
            <div key={key} ref={virtualizer.measureElement} data-index={index}>
              <ThreadPrimitive.Unstable_MessageById messageId={key} components={components} />
            </div>
          ))}
        </div>
      </div>
      <ComposerPrimitive.Root>
        <ComposerPrimitive.Input />
      </ComposerPrimitive.Root>
    </ThreadPrimitive.Root>
  );
});

function convertMessage({ kind, id, text, content }) {
  return {
    id: `${kind}:${id}`,
    role: kind === "user" ? "user" : "assistant",
    content: content ?? text,
  };
}

async function onNew() {}

function Runtime({ sessionId, children }) {
  const messages = useSession(sessionId, (session) => session.entries);
  const isRunning = useSession(sessionId, (session) => session.running);
  const runtime = useExternalStoreRuntime({ messages, isRunning, convertMessage, onNew });
  return <AssistantRuntimeProvider runtime={runtime}>{children}</AssistantRuntimeProvider>;
}

offer({
  Chat: ({ url, sessionId, highlight }) => (
    <AcpProvider url={url}>
      <Runtime sessionId={sessionId}>
        <Thread highlight={highlight} />
      </Runtime>
    </AcpProvider>
  ),
});
