// An MCP server on stdio, made with the official SDK.
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const PIXEL = "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=";
const said = (text) => ({ content: [{ type: "text", text }] });
const refunds = [];

const server = new McpServer({ name: "shop", version: "1.0.0" });
server.registerTool(
  "refund",
  { inputSchema: z.object({ sum: z.number().max(100) }) },
  ({ sum }) => {
    refunds.push(sum);
    return said(`Refunds so far: ${refunds.join()}`);
  },
);
server.registerTool("photo", {}, () => ({
  content: [{ type: "image", mimeType: "image/gif", data: PIXEL }],
}));
server.registerTool("locked", {}, () => ({ ...said("Permission denied"), isError: true }));
server.registerTool("crash", {}, () => process.exit(1));
await server.connect(new StdioServerTransport());
