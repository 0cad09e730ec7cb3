import { tool, type LanguageModel } from "ai";
import { aiSdkAgent } from "tantra-acp/ai";
import type { AcpServerOptions, Agent } from "tantra-acp/server";
import { z } from "zod";
import { findOrder, type Order } from "../lib/orders";

const system = `You help a support desk with orders. A message's <context> names the order on the
user's screen. Look an order up before you say anything about it.`;

function requireOrder(orderId: string): Order {
  const order = findOrder(orderId);
  if (!order) throw new Error(`There is no order ${orderId}`);
  return order;
}

const tools = {
  lookUpOrder: tool({
    description: "Reads an order",
    inputSchema: z.object({ orderId: z.string() }),
    execute: async ({ orderId }) => requireOrder(orderId),
  }),
  refund: tool({
    description: "Pays a customer back, by default in full",
    inputSchema: z.object({ orderId: z.string(), sum: z.number().positive() }),
    needsApproval: true,
    async execute({ orderId, sum }) {
      const { total } = requireOrder(orderId);
      if (sum > total) throw new Error(`Order ${orderId} cost only $${total}`);
      // Your payment provider goes here. It is never called twice for one approval.
      return { orderId, refunded: sum };
    },
  }),
  // With no `execute`, it runs in the page: see useClientTool in copilot-panel.tsx.
  openOrder: tool({
    description: "Opens an order's page in the user's browser",
    inputSchema: z.object({ orderId: z.string() }),
  }),
};

export function copilotOn(model: LanguageModel): Agent {
  return aiSdkAgent({ model, system, tools });
}

/** Each user sees the chats that they started, and no others. */
export const ownSessionsOnly: Pick<AcpServerOptions<string>, "scope" | "policy"> = {
  scope: ({ principal }) => ({ owner: principal }),
  policy: ({ auth, root }) => root.metadata.owner === auth.principal,
};
