import { remember } from "../base/data.ts";
import { textPart } from "../core/content.ts";
import type { Flags } from "../core/entries.ts";
import type { Refusal, Sandbox, Server } from "../core/server.ts";
import type { CallContext, Listing, Tool, ToolSource } from "../core/tool.ts";
import type { Host } from "./api.ts";

export interface SandboxUse {
  /** Whether the run may only look, at this moment. */
  onlyLooks(): boolean;
  /** Whether the user is asked to allow a host that was refused. */
  asks: boolean;
}

/** For a driver that may start a server before any run: it then starts in the sandbox that these flags call for. */
export function expectFlags({ servers, config }: Host, { readOnly, mode = config.mode }: Flags): void {
  for (const { sandbox } of servers) sandbox?.expect(readOnly === true || mode === "plan");
}

/** Gives servers as one run uses them: a sandbox is as tight as the run, and a result says which hosts it refused. */
export function followSandboxes(use: SandboxUse): (server: Server) => ToolSource {
  const listings = new WeakMap<Listing, Listing>();
  return (server) => {
    const { name, sandbox } = server;
    if (!sandbox) return server;
    return {
      async list() {
        sandbox.expect(use.onlyLooks());
        return remember(listings, await server.list(), (listed) => ({
          ...listed,
          tools: listed.tools.map((tool) => ({ ...tool, call: inSandbox(tool, name, sandbox, use) })),
        }));
      },
    };
  };
}

export function inSandbox(
  tool: Pick<Tool, "call">,
  server: string,
  sandbox: Sandbox,
  { onlyLooks, asks }: SandboxUse,
): Tool["call"] {
  async function agrees({ what, entry }: Refusal, context: CallContext): Promise<boolean> {
    const message = `Its sandbox refused a connection to ${what}. Allow ${entry} until maitre exits?`;
    return (await context.ask({ kind: "form", server, message, schema: { type: "object", properties: {} } })).accept;
  }

  async function describe(refusal: Refusal, context: CallContext): Promise<string> {
    const refused = `The sandbox of "${server}" refused a connection to ${refusal.what}.`;
    return asks && !context.signal.aborted && (await sandbox.offer(refusal, () => agrees(refusal, context)))
      ? `[${refused} The user has since allowed it, so try again.]`
      : `[${refused} Only the user can allow it, by setting in that sandbox: ${sandbox.lineFor([refusal.entry])}]`;
  }

  return async (args, context) => {
    const result = await sandbox.during(onlyLooks(), context.signal, () => tool.call(args, context));
    if ("question" in result) return result;
    const content = [...result.content];
    for (const refusal of sandbox.takeRefusals()) content.push(textPart(await describe(refusal, context)));
    // The server's own result does not have these notes.
    return content.length > result.content.length ? { ...result, content, raw: undefined } : result;
  };
}
