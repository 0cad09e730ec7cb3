import { offer } from "bench-page";
import { AgentChat, Markdown } from "tantra-acp/ui";
import "tantra-acp/ui.css";

offer({ Chat: AgentChat, Message: ({ text }) => <Markdown text={text} streaming /> });
