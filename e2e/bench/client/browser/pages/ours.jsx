import { AcpProvider } from "tantra-acp/react";
import { AgentChat, Markdown } from "tantra-acp/ui";
import "tantra-acp/ui.css";
import { offer } from "./page.tsx";

offer({
  Chat: ({ url, sessionId, history }) => (
    <AcpProvider url={url} history={history}>
      <AgentChat sessionId={sessionId} />
    </AcpProvider>
  ),
  Message: ({ text }) => <Markdown text={text} streaming />,
});
