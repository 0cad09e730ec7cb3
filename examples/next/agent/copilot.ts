import { tool, type LanguageModel, type ToolSet } from "ai";
import { aiSdkAgent } from "tantra-acp/ai";
import { PublicError, type Agent } from "tantra-acp/server";
import { z } from "zod";
import type { Database } from "../lib/database";
import { addRefund, findOrder, type Order } from "../lib/orders";

const system = `You help a support desk with orders. A message's <context> names the order on the
user's screen. Look an order up before you say anything about it.`;

/** The page shows the message of a `PublicError`. That of any other error stays in the log. */
function toolsFor(db: Database, user: string): ToolSet {
  function requireOrder(orderId: string): Order {
    const order = findOrder(db, orderId);
    if (!order) throw new PublicError(`There is no order ${orderId}`);
    return order;
  }

  return {
    lookUpOrder: tool({
      description: "Reads an order",
      inputSchema: z.object({ orderId: z.string() }),
      execute: async ({ orderId }) => requireOrder(orderId),
    }),
    refund: tool({
      description: "Pays a customer back, by default in full. An order can be refunded once.",
      inputSchema: z.object({ orderId: z.string(), sum: z.number().positive() }),
      needsApproval: true,
      async execute({ orderId, sum }) {
        const { total } = requireOrder(orderId);
        if (sum > total) throw new PublicError(`Order ${orderId} cost only $${total}`);
        // One approval never runs this twice. Two approvals, in two chats, are for the app to stop.
        if (!addRefund(db, orderId, { sum, user }))
          throw new PublicError(`Order ${orderId} has been refunded already`);
        // Your payment provider goes here, with the order's id as its idempotency key.
        return { orderId, refunded: sum };
      },
    }),
    // With no `execute`, it runs in the page: see useClientTool in copilot-panel.tsx.
    openOrder: tool({
      description: "Opens an order's page in the user's browser",
      inputSchema: z.object({ orderId: z.string() }),
    }),
  };
}

export function copilotOn(model: LanguageModel, db: Database): Agent {
  return aiSdkAgent((turn) => ({ model, system, tools: toolsFor(db, turn.user ?? "the desk") }));
}
