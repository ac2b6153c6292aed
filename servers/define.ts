import { type CallToolResult, McpServer, type ServerContext, type ToolAnnotations } from "@modelcontextprotocol/server";
import * as z from "zod";
import manifest from "../package.json" with { type: "json" };

/** Annotations for tools that stay on this machine. */
export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
export const CHANGES: ToolAnnotations = { readOnlyHint: false, destructiveHint: true, openWorldHint: false };

interface Definition<Shape extends z.ZodRawShape> {
  /** A prompt: it says when to use the tool. */
  description: string;
  input: Shape;
  annotations: ToolAnnotations;
  /** What it throws becomes an error result, so a message says how to do better. */
  run(args: z.output<z.ZodObject<Shape>>, request: ServerContext["mcpReq"]): Answer | Promise<Answer>;
}

type Answer = string | CallToolResult;

export type Tool = (server: McpServer) => void;

export function tool<Shape extends z.ZodRawShape>(name: string, definition: Definition<Shape>): Tool {
  const { description, input, annotations, run } = definition;
  return (server) => {
    const inputSchema = compact(z.strictObject(input));
    server.registerTool(name, { description, inputSchema, annotations }, async (args, { mcpReq }) => {
      const answer = await run(args, mcpReq);
      return typeof answer === "string" ? { content: [{ type: "text", text: answer }] } : answer;
    });
  };
}

export function defineServer(name: string, tools: Tool[]): McpServer {
  const info = { name: `maitre-${name}`, version: manifest.version };
  const server = new McpServer(info, { capabilities: { tools: { listChanged: false } } });
  for (const register of tools) register(server);
  return server;
}

/** A schema is sent with every request to the model, so it is listed without the keywords that tell it nothing. */
function compact<Schema extends z.ZodType>(schema: Schema) {
  const listed = () => {
    const { $schema, ...rest } = z.toJSONSchema(schema, {
      io: "input",
      override: ({ jsonSchema }) => {
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      },
    });
    return rest;
  };
  const standard: Schema["~standard"] = schema["~standard"];
  return { "~standard": { ...standard, jsonSchema: { input: listed, output: listed } } };
}
