"use client";

import { useParams, useRouter } from "next/navigation";
import { useEffect, type ReactElement, type ReactNode } from "react";
import type { ToolEntry } from "tantra-acp/client";
import { AcpProvider, useClientTool, useConnection, useInbox } from "tantra-acp/react";
import { AgentChat, ToolCard, type EntryProps } from "tantra-acp/ui";
import type { Order } from "../../lib/orders";
import { hasOrder } from "../actions";
import { OrderFacts } from "./order-facts";

function OrderCard(props: EntryProps<ToolEntry>): ReactElement {
  const { status, rawOutput } = props.entry;
  return (
    <ToolCard {...props}>
      {status === "completed" ? <OrderFacts order={rawOutput as Order} /> : undefined}
    </ToolCard>
  );
}

/** The page beside the chat shows the refund too, so it is loaded again. */
function RefundCard(props: EntryProps<ToolEntry>): ReactElement {
  const router = useRouter();
  // A refund that fails may have lost to somebody else's.
  const { status } = props.entry;
  const ended = status === "completed" || status === "failed";
  useEffect(() => {
    if (ended) router.refresh();
  }, [ended, router]);
  return <ToolCard {...props} />;
}

const TOOLS = { lookUpOrder: OrderCard, refund: RefundCard };

export function Copilot(): ReactElement {
  const router = useRouter();
  const { id: order } = useParams<{ id?: string }>();
  // The user has signed out in another tab. Loaded again, this page leads to the sign-in too.
  const signedOut = useConnection().error?.code === "unauthorized";
  useEffect(() => {
    if (signedOut) router.refresh();
  }, [signedOut, router]);
  useClientTool("openOrder", async ({ orderId }: { orderId: string }) => {
    // The model hears what this throws. A handler that returns has told it that the page is open.
    if (!(await hasOrder(orderId))) throw new Error(`There is no order ${orderId}`);
    router.push(`/orders/${encodeURIComponent(orderId)}`);
  });
  return <AgentChat context={{ order }} tools={TOOLS} />;
}

/** The sign-in cookie goes with the socket's handshake. */
const socketUrl = (): string => `${location.origin.replace(/^http/, "ws")}/api/acp`;

export function Connected(props: { user: string; children: ReactNode }): ReactElement {
  return <AcpProvider url={socketUrl} history="recent" {...props} />;
}

export function InboxCount(): number {
  return useInbox({ pageSize: 0 }).count;
}
