import type { Flags } from "../../core/entries.ts";
import type { Server } from "../../core/server.ts";
import type { Tool } from "../../core/tool.ts";
import { openTools } from "../create-scope.ts";
import { chooseAgent, chooseMode } from "../run-settings.ts";
import type { Runtime } from "../runtime.ts";
import type { Delegate } from "../subagents/task-tool.ts";
import { hideDeniedResources } from "./resource-list.ts";
import { withSandboxedRelay } from "./sandboxed-relay.ts";

/** The tools and rules for calls outside any run. Their warnings concern no run, so only the host's listeners hear them. */
export async function openDirectTools(runtime: Runtime, flags: Flags, delegate?: Delegate) {
  const mode = () => chooseMode(runtime.config, flags);
  const agent = chooseAgent(runtime.config, flags.agent);
  const warnOnce = runtime.events.warnOnceFor("", (event) => runtime.events.announce(event, []));
  return { warnOnce, ...(await openTools(runtime, { readOnly: flags.readOnly, mode, agent, delegate, warnOnce })) };
}

export type SessionTools = Awaited<ReturnType<typeof openDirectTools>> & { servers: readonly Server[] };

export type WithTools = <Value>(work: (tools: SessionTools) => Promise<Value>) => Promise<Value>;

/** Lends a session's tools. It counts as running only while some work has them, so an idle client keeps no other waiting. */
export function lendTools(runtime: Runtime, flags: Flags, holder: { session: string; user?: string }): WithTools {
  let lent: { tools: Promise<SessionTools>; users: number; end?(completed: boolean): void } | undefined;

  function open(): NonNullable<typeof lent> {
    const view = runtime.isolation?.open(holder.session, { user: holder.user, readOnly: flags.readOnly });
    const isDenied = async (read: Tool, uri: string) =>
      (await (await tools).rules.judge(read, { uri })).verdict === "deny";
    const servers = (view ?? runtime.pool).servers.map((server) => hideDeniedResources(server, isDenied));
    // How many tools its model can bear is for the client to judge, unless the config says so outright.
    const settings = runtime.config.servers.map((server) => ({ ...server, defer: server.defer === true }));
    const own: Runtime = Object.create(runtime, {
      pool: { value: { ...runtime.pool, servers } },
      config: { value: { ...runtime.config, servers: settings } },
    });
    const tools: Promise<SessionTools> = openDirectTools(own, flags).then((opened) => ({
      ...opened,
      servers: servers.map((server) => withSandboxedRelay(server, opened.sandboxUse)),
    }));
    return { tools, users: 0, end: view?.end };
  }

  return async (work) => {
    lent ??= open();
    const loan = lent;
    loan.users++;
    try {
      return await work(await loan.tools);
    } finally {
      if (--loan.users === 0 && loan.end) {
        lent = undefined;
        loan.end(false);
      }
    }
  };
}
