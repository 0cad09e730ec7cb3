"use client";

import { useParams, useRouter } from "next/navigation";
import { useState, type ReactElement } from "react";
import type { ToolEntry } from "tantra-acp/client";
import { AcpProvider, createAcpStore, useClientTool } from "tantra-acp/react";
import { AgentChat, ToolCard, type EntryProps } from "tantra-acp/ui";
import type { Order } from "../../lib/orders";
import { OrderFacts } from "./order-facts";

function OrderCard(props: EntryProps<ToolEntry>): ReactElement {
  const { status, rawOutput } = props.entry;
  return (
    <ToolCard {...props}>
      {status === "completed" ? <OrderFacts order={rawOutput as Order} /> : undefined}
    </ToolCard>
  );
}

const TOOLS = { lookUpOrder: OrderCard };

function Copilot(): ReactElement {
  const router = useRouter();
  const { id: order } = useParams<{ id?: string }>();
  useClientTool("openOrder", ({ orderId }: { orderId: string }) =>
    router.push(`/orders/${encodeURIComponent(orderId)}`),
  );
  return <AgentChat context={{ order }} tools={TOOLS} />;
}

export function CopilotPanel({ user }: { user: string }): ReactElement {
  const [store] = useState(() =>
    createAcpStore({
      // The sign-in cookie goes with the socket's handshake.
      url: () => `${location.origin.replace(/^http/, "ws")}/api/acp`,
      // So that a prompt which one user left unsent is never sent as the next.
      storageKey: user,
      history: "recent",
    }),
  );
  return (
    <aside aria-label="Copilot">
      <AcpProvider store={store}>
        <Copilot />
      </AcpProvider>
    </aside>
  );
}
