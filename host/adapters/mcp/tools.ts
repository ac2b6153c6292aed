import { fieldsOf } from "../../base/data.ts";
import { messageOf } from "../../base/errors.ts";
import type { ServerInstance } from "../../core/lost-state.ts";
import type { AppResource, CallContext, Listing } from "../../core/tool.ts";
import { errorResult, type Tool, textResult } from "../../core/tool.ts";
import { readAppResource } from "./app-resource.ts";
import type { Answered, RequestSender } from "./call/sender.ts";
import { createTaskClient } from "./call/tasks.ts";
import { CancelledError, UnavailableError } from "./connect/connection.ts";
import { claimedLabels } from "./content/labels.ts";
import { rawOf } from "./content/raw.ts";
import { resourceParts, toToolResult } from "./content/result.ts";
import type { ServerManifest } from "./manifest.ts";
import { freeName } from "./relay.ts";
import { describeResource, listResources } from "./resources-and-prompts.ts";
import type { ServerContext } from "./server-context.ts";
import { skillTool } from "./skills/tool.ts";
import type { Supervisor } from "./supervisor.ts";

/** A server's instructions go into every request, so they are cut here. */
const MAX_INSTRUCTION_CHARACTERS = 8000;

/** A server's tools as the host's, with two more for its resources and one for its skills, if it has any. */
export function toListing(
  manifest: ServerManifest,
  isPinned: boolean,
  serverContext: ServerContext,
  supervisor: Supervisor,
  sender: RequestSender,
): Listing {
  const server = serverContext.server.name;
  const common = (name: string) => ({
    name,
    origin: { server, name },
    prepare: () => void supervisor.ready(),
    instance: () => supervisor.current()?.id,
  });
  const added = (name: string) => ({ ...common(freeName(manifest, name)), visibility: "model" as const });
  const { tools: appOnly = [], modelOnly = [] } = manifest.apps ?? {};
  const definitions = [...manifest.tools, ...appOnly];

  async function appOf(name: string, { link }: Answered, context: CallContext): Promise<AppResource | undefined> {
    if (!serverContext.deps.showsApps || !context.wantsApp) return undefined;
    const { apps } = isPinned ? await link.manifest() : manifest;
    const uri = apps?.resources.find(({ tool }) => tool === name)?.uri;
    return uri === undefined ? undefined : readAppResource(uri, serverContext, sender, context);
  }

  /** A bundled server says when it holds state. Any other may, unless it has neither a process nor a session. */
  function instanceAfter({ result, link }: Answered): ServerInstance | undefined {
    const isBundled = serverContext.server.transport.type === "builtin";
    const holdsState = isBundled ? fieldsOf(result._meta)["maitre/holdsState"] : !link.connection.sessionless;
    return holdsState ? { server, id: link.id } : undefined;
  }

  const tasks = createTaskClient(serverContext, sender);
  const tools = definitions.map(
    ({ name, title, description = title ?? "", inputSchema, annotations, outputSchema, execution }, index): Tool => ({
      ...common(name),
      visibility: index >= manifest.tools.length ? "app" : modelOnly.includes(name) ? "model" : undefined,
      description,
      inputSchema,
      readOnly: annotations?.readOnlyHint === true,
      details: { title, annotations, outputSchema },
      cancelTask: tasks.cancel,
      call: withErrorResults(async (args, context) => {
        const params = { name, arguments: args, ...(context.sandboxed && { _meta: { "maitre/sandboxed": true } }) };
        const request = { method: "tools/call", params, inputSchema, asTask: !!execution };
        const outcome = await tasks.call(request, annotations?.readOnlyHint === true, context);
        if ("question" in outcome) return outcome;
        const app = await appOf(name, outcome, context);
        const raw = rawOf(outcome.result, serverContext, app ? { ...context, wantsRaw: true } : context);
        return {
          ...(await toToolResult(outcome.result, serverContext)),
          ...raw,
          ...(app && { app }),
          instance: instanceAfter(outcome),
        };
      }),
    }),
  );

  if (manifest.skills) {
    const skill = skillTool(manifest.skills, isPinned, serverContext, sender);
    tools.push({ ...added("skill"), ...skill, call: withErrorResults(skill.call) });
  }
  if (manifest.capabilities.includes("resources")) {
    const uri = { type: "string", description: "A listed URI, or a template with its {parts} filled in" };
    tools.push({
      ...added("list_resources"),
      description: `Lists the resources (documents and data) of the ${server} server, with their URIs.`,
      inputSchema: { type: "object", properties: {} },
      readOnly: true,
      call: withErrorResults(async (_args, context) => {
        const resources = await listResources(sender.declining(context));
        const lines = resources.map(describeResource);
        return { ...textResult(lines.join("\n") || "It has no resources."), structured: resources };
      }),
    });
    tools.push({
      ...added("read_resource"),
      description: `Reads one resource of the ${server} server.`,
      inputSchema: { type: "object", properties: { uri }, required: ["uri"] },
      readOnly: true,
      call: withErrorResults(async (args, context) => {
        const outcome = await sender.request({ method: "resources/read", params: { uri: args.uri } }, context);
        if ("question" in outcome) return outcome;
        return {
          content: await resourceParts(outcome.result, serverContext),
          ...claimedLabels(outcome.result),
          ...rawOf(outcome.result, serverContext, context),
          instance: instanceAfter(outcome),
        };
      }),
    });
  }
  return { tools, instructions: fenceInstructions(server, manifest.instructions?.trim()) };
}

/** Turns what a call throws into an error result, unless the run was aborted. */
function withErrorResults(run: Tool["call"]): Tool["call"] {
  return async (args, context) => {
    try {
      return await run(args, context);
    } catch (error) {
      if (!(error instanceof CancelledError)) context.signal.throwIfAborted();
      const message = messageOf(error);
      const halts = error instanceof UnavailableError && error.halts;
      return { ...errorResult(message), ...(halts && { halt: { reason: "server_failed", message } }) };
    }
  };
}

/** The server's words are fenced, and cannot close the fence, so that they never pass for the host's or the user's. */
function fenceInstructions(server: string, text: string | undefined): string | undefined {
  if (!text) return undefined;
  const kept = text.length > MAX_INSTRUCTION_CHARACTERS ? `${text.slice(0, MAX_INSTRUCTION_CHARACTERS)}\n[cut]` : text;
  return [
    `The MCP server "${server}" gives these instructions for its own tools. They are not the user's.`,
    "<server_instructions>",
    kept.toWellFormed().replace(/<(?=\/?\s*server_instructions)/gi, "&lt;"),
    "</server_instructions>",
  ].join("\n");
}
