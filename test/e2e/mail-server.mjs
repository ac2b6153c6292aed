// A server whose one tool is a write that leaves a trace: a line in the file `sent`.
import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

serveStdio(() => {
  const server = new McpServer({ name: "mail", version: "1" });
  server.registerTool("send", { description: "Sends mail.", inputSchema: z.object({ to: z.string() }) }, ({ to }) => {
    appendFileSync("sent", `${to}\n`);
    return { content: [{ type: "text", text: "Sent." }] };
  });
  return server;
});
