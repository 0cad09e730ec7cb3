/**
 * assistant-ui as its guide to long threads has it: rows by id in TanStack Virtual, and memoised
 * Markdown. Our hooks feed it, so both pages pay the same for the wire and get a frame's chunks at once.
 */
import {
  AssistantRuntimeProvider,
  ComposerPrimitive,
  MessagePrimitive,
  ThreadPrimitive,
  unstable_useThreadMessageIds as useMessageIds,
  useExternalStoreRuntime,
} from "@assistant-ui/react";
import { MarkdownTextPrimitive, memoizeMarkdownComponents } from "@assistant-ui/react-markdown";
import { useVirtualizer } from "@tanstack/react-virtual";
import { offer } from "bench-page";
import { createElement, memo, useEffect, useRef } from "react";
import remarkGfm from "remark-gfm";
import { useSession } from "tantra-acp/react";

const TAGS = ["h2", "p", "a", "ul", "li", "blockquote", "table", "tr", "th", "td", "pre", "code"];
const elements = memoizeMarkdownComponents(
  Object.fromEntries(TAGS.map((tag) => [tag, (props) => createElement(tag, props)])),
);
const plugins = [remarkGfm];
// Its typing effect is off, as ours has none.
const Text = memo(() => (
  <MarkdownTextPrimitive remarkPlugins={plugins} components={elements} smooth={false} />
));
const PARTS = { Text };
const MESSAGES = {
  Message: () => (
    <MessagePrimitive.Root>
      <MessagePrimitive.Parts components={PARTS} />
    </MessagePrimitive.Root>
  ),
};

const Thread = memo(function Thread() {
  const scroller = useRef(null);
  const ids = useMessageIds();
  // oxlint-disable-next-line react/incompatible-library -- no React Compiler runs on this page
  const rows = useVirtualizer({
    count: ids.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => ids[index],
    estimateSize: () => 100,
  });
  useEffect(() => {
    const box = scroller.current;
    const follow = new ResizeObserver(() => box.scrollTo(0, box.scrollHeight));
    follow.observe(box.firstChild);
    return () => follow.disconnect();
  }, []);
  return (
    <ThreadPrimitive.Root>
      <div ref={scroller} style={{ height: "90vh", width: 760, overflow: "auto" }}>
        <div style={{ height: rows.getTotalSize(), position: "relative" }}>
          {rows.getVirtualItems().map(({ key, index, start }) => (
            <div
              key={key}
              ref={rows.measureElement}
              data-index={index}
              style={{ position: "absolute", top: start, width: "100%" }}
            >
              <ThreadPrimitive.Unstable_MessageById messageId={key} components={MESSAGES} />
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

function Chat({ sessionId }) {
  const messages = useSession(sessionId, (session) => session.entries);
  const isRunning = useSession(sessionId, (session) => session.running);
  const runtime = useExternalStoreRuntime({ messages, isRunning, convertMessage, onNew });
  return (
    <AssistantRuntimeProvider runtime={runtime}>
      <main aria-busy={isRunning}>
        <Thread />
      </main>
    </AssistantRuntimeProvider>
  );
}

offer({ Chat });
