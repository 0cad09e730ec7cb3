// Never run. The compiler checks it on `ai` 6 and 7, and fails where an expected error is missing.
import { tool } from "ai";
import { memo } from "react";
import { agentTool, aiSdkAgent, turnOf } from "tantra-acp/ai";
import { useClientTool } from "tantra-acp/react";
import { AgentChat, ToolCard } from "tantra-acp/ui";
import type { EntryProps, ToolEntryOf, ToolRenderers } from "tantra-acp/ui";
import { z } from "zod";

const tools = {
  refund: tool({
    inputSchema: z.object({ sum: z.number(), lines: z.array(z.object({ sku: z.string() })) }),
    needsApproval: (_input, options) => turnOf(options).user !== "boss",
    execute: async (_input, options) => ({ id: 7, when: new Date(), by: turnOf(options).user }),
  }),
  index: tool({
    inputSchema: z.object({}),
    async *execute() {
      yield { done: 1 };
    },
  }),
  navigate: tool({ inputSchema: z.object({ to: z.string() }), outputSchema: z.boolean() }),
  research: agentTool({ run: async () => {} }, { description: "Finds facts", needsApproval: true }),
};
type Tools = typeof tools;

export const agent = aiSdkAgent({ model: "any", tools });

function Refund({ entry }: EntryProps<ToolEntryOf<Tools["refund"]>>) {
  const sum: number | undefined = entry.rawInput?.sum;
  const when: string | undefined = entry.rawOutput?.when;
  return [
    sum,
    when,
    // @ts-expect-error There is no such field.
    entry.rawInput?.amount,
    // @ts-expect-error Nor in the output.
    entry.rawOutput?.reference,
    // @ts-expect-error A field can be missing while the input streams.
    entry.rawInput?.lines?.[0]?.sku.length,
    // @ts-expect-error A date arrives as a string.
    entry.rawOutput?.when?.getTime(),
  ].join();
}

const cards: ToolRenderers<Tools> = {
  refund: memo(Refund),
  index: ({ entry }) => entry.rawOutput?.done?.toFixed(),
  research: ({ entry }) => entry.rawOutput?.trim() ?? entry.rawInput?.task,
  navigate: ToolCard,
};

export const wrong: ToolRenderers<Tools>[] = [
  // @ts-expect-error There is no such tool.
  { refnud: () => null },
  // @ts-expect-error That card is another tool's.
  { navigate: Refund },
];

export function Page() {
  useClientTool<Tools, "navigate">("navigate", async ({ to }) => to.startsWith("/"));
  // @ts-expect-error There is no such tool.
  useClientTool<Tools, "goTo">("goTo", () => true);
  // @ts-expect-error The name is not the one that gave the types.
  useClientTool<Tools, "navigate">("refund", () => true);
  // @ts-expect-error There is no such field.
  useClientTool<Tools, "navigate">("navigate", ({ url }) => Boolean(url));
  // @ts-expect-error The result does not fit `outputSchema`.
  useClientTool<Tools, "navigate">("navigate", () => "yes");
  useClientTool("untyped", ({ anything }) => anything);
  useClientTool<{ to: string }>("own type", ({ to }) => to.length);
  return (
    <>
      <AgentChat tools={cards} />
      <AgentChat tools={{ untyped: ({ entry }) => entry.title }} />
    </>
  );
}
