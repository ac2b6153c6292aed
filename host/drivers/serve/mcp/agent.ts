import type { Tool } from "@modelcontextprotocol/server";
import { readSummary } from "../../../adapters/store/sessions.ts";
import { oneLine } from "../../../base/clip.ts";
import { messageOf } from "../../../base/errors.ts";
import type { Flags } from "../../../core/entries.ts";
import type { RunResult } from "../../../core/events.ts";
import { SessionError } from "../../../core/log.ts";
import { validateArguments } from "../../../gate/validate.ts";
import type { Host, HostRunOptions } from "../../../runtime/api.ts";
import { chooseAgent } from "../../../runtime/run-settings.ts";
import { reportProgress, toolResultOf } from "./run-result.ts";
import { type Caller, failure, type Service } from "./service.ts";

const NAME = "run_agent";

const inputSchema = {
  type: "object",
  properties: {
    prompt: {
      type: "string",
      description: "The task, with all that the agent needs: it does not see your conversation.",
    },
    session: { type: "string", description: "To follow up, the session that an earlier result named." },
  },
  required: ["prompt"],
  additionalProperties: false,
} satisfies Tool["inputSchema"];

type Live = Pick<HostRunOptions, "ask" | "onEvent"> & { signal: AbortSignal };

/** How a client's runs are made. */
export interface Runner {
  /** With one, only the sessions that this user began can be carried on. */
  user?: string;
  /** Where a person can answer a session that waits. */
  linkTo?(session: string): string | undefined;
  run(prompt: string, session: string | undefined, live: Live): Promise<RunResult>;
}

/** The agent, as one tool. Each call is a run, in a new session or in the one that it names. */
export function agentService(
  host: Host,
  flags: Flags,
  warn: (text: string) => void,
  runner: Runner = { run: (prompt, session, live) => host.run(prompt, { ...flags, session, ...live }) },
): Service {
  const tool = definitionOf(host, flags);

  async function run(prompt: string, session: string | undefined, caller: Caller): Promise<RunResult> {
    if (session) {
      await checkSession(host, session, runner.user);
      // A client may have walked away from a question, which would hold the session for an hour.
      if (host.sessions.find(session)?.isAsking) await host.sessions.cancel(session);
    }
    const { signal, ask } = caller;
    const { onEvent, stop } = reportProgress(caller, warn);
    return runner.run(prompt, session, { signal, ask, onEvent }).finally(stop);
  }

  return {
    list: async () => [tool],
    async call(name, args, caller) {
      if (name !== NAME) return failure(`There is no tool named "${oneLine(name, 100)}". The only one is ${NAME}.`);
      const valid = await validateArguments(inputSchema, args);
      if (typeof valid === "string") return failure(valid);
      const { prompt, session } = valid as { prompt: string; session?: string };
      return run(prompt, session || undefined, caller).then(
        (result) => toolResultOf(result, runner.linkTo?.(result.session)),
        (error: unknown) => failure(host.mask(messageOf(error))),
      );
    },
  };
}

function definitionOf({ config }: Host, { agent, readOnly = false }: Flags): Tool {
  const servers = config.servers.map(({ name }) => name).join(", ") || "none";
  const purpose = chooseAgent(config, agent)?.description ?? "Gives a task to an agent, and returns its final answer.";
  const description = `${purpose} It works in ${config.workspace}, with the tools of these servers: ${servers}.`;
  return { name: NAME, title: "Run the agent", description, inputSchema, annotations: { readOnlyHint: readOnly } };
}

/** The store also holds the sessions of other workspaces, which are not this client's to read or carry on. */
async function checkSession(host: Host, id: string, user: string | undefined): Promise<void> {
  const session = await readSummary(await host.store(), id);
  if (session?.workspace === host.config.workspace && !session.parent && (user === undefined || user === session.user))
    return;
  throw new SessionError(
    "no_session",
    `There is no session ${oneLine(id, 100)} ${user ? "of yours" : "in this workspace"}. Leave it out to start a new one.`,
  );
}
