import { createContext, useContext, useState, type ReactElement } from "react";
import { useAcpStore, useClientTool, useSession } from "tantra-acp/react";
import { Composer, type ComposerProps } from "tantra-acp/ui";
import { navigate } from "./address.js";

const DEMOS = [
  { prompt: "hello", shows: "A thought, then Markdown" },
  { prompt: "markdown", shows: "Code, math and terminal output" },
  { prompt: "deploy", shows: "A tool that needs approval" },
  { prompt: "refund", shows: "An approval that outlives a restart" },
  { prompt: "manager", shows: "An approval for the manager's inbox" },
  { prompt: "several", shows: "Three approvals at once" },
  { prompt: "deadline", shows: "An approval that expires" },
  { prompt: "always", shows: "One yes for every call of a tool" },
  { prompt: "viewport", shows: "A tool that runs in this page" },
  { prompt: "survey", shows: "A choice, then free text" },
  { prompt: "form", shows: "A form with checked fields" },
  { prompt: "edit", shows: "A change to a file, as a diff" },
  { prompt: "files", shows: "A picture, and a file to download" },
  { prompt: "team", shows: "Subagents in a roster" },
  { prompt: "plan", shows: "A checklist that fills in" },
  { prompt: "steer", shows: "Work that you can redirect" },
  { prompt: "compact", shows: "Context that gets summarised" },
  { prompt: "fail", shows: "A turn that ends in an error" },
  { prompt: "slow", shows: "Streams on: try a reload" },
  { prompt: "stream 2000", shows: "Chunks at full speed" },
  { prompt: "@coder write a greeting", shows: "A room of two agents" },
  { prompt: "@reviewer check it", shows: "The second one catches up" },
];

export const IsDemo = createContext(false);

/** What an empty transcript shows. */
export function DemoCards({ sessionId }: { sessionId: string | null }): ReactElement {
  const store = useAcpStore();
  const [starting, setStarting] = useState(false);

  async function run(prompt: string): Promise<void> {
    setStarting(true);
    // The session list shows why a session could not be created.
    const id = sessionId ?? (await store.list.create().catch(() => undefined));
    setStarting(false);
    if (!id) return;
    store.session(id).send(prompt);
    navigate({ session: id });
  }

  return (
    <div className="pg-welcome">
      <h2>Try to break it</h2>
      <p>
        Pick a prompt for the demo agent. Then reload, drop the socket or kill the server: no text
        is lost or doubled, and no approval gets stuck.
      </p>
      <div className="pg-cards">
        {DEMOS.map(({ prompt, shows }) => (
          <button key={prompt} disabled={starting} onClick={() => void run(prompt)}>
            <code>{prompt}</code> <span>{shows}</span>
          </button>
        ))}
      </div>
      <pre>{"<AcpProvider url={url}><AgentChat /></AcpProvider>"}</pre>
    </div>
  );
}

/** Replaces one part of `AgentChat`, to keep the demo prompts at hand once a chat has begun. */
export function DemoComposer(props: ComposerProps): ReactElement {
  const isDemo = useContext(IsDemo);
  useClientTool("viewport", () => `${innerWidth} × ${innerHeight} pixels`);
  const id = props.sessionId ?? undefined;
  const begun = useSession(id, ({ entryKeys, outbox }) => entryKeys.length + outbox.length > 0);
  const send = useSession(id, (session) => session.send);

  function run(prompt: string): void {
    send(prompt);
    props.onSend?.();
  }

  return (
    <>
      <Composer {...props} />
      <fieldset className="pg-chips" aria-label="Demo prompts">
        {isDemo &&
          begun &&
          DEMOS.map(({ prompt, shows }) => (
            <button key={prompt} title={`${prompt}: ${shows}`} onClick={() => run(prompt)}>
              {prompt.split(" ")[0]}
            </button>
          ))}
      </fieldset>
    </>
  );
}
