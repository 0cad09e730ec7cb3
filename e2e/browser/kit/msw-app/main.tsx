import { setupWorker } from "msw/browser";
import { createRoot } from "react-dom/client";
import { acpHandlers } from "tantra-acp/msw";
import { AcpProvider } from "tantra-acp/react";
import { createTestServer } from "tantra-acp/server";
import { AgentChat } from "tantra-acp/ui";
import "tantra-acp/ui.css";
import { release } from "../../../support/release.js";

const url = "wss://app.test/acp";
const options = { scenario: release };
const acp = location.search === "?controlled" ? await createTestServer(options) : undefined;
Object.assign(window, { acp });

await setupWorker(...acpHandlers(url, acp ?? options)).start({ quiet: true });
createRoot(document.getElementById("root")!).render(
  <AcpProvider url={url}>
    <AgentChat />
  </AcpProvider>,
);
