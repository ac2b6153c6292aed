import { AsyncLocalStorage } from "node:async_hooks";
import { resolve } from "node:path";
import { type ConfigInput, configFromObject, loadConfig } from "../../config/load.ts";
import type { Env } from "../../config/types.ts";
import { copyJson, type JsonObject, stringifyJson } from "../base/json.ts";
import type { Entry, RunContext } from "../core/entries.ts";
import type { Answer, Approval, Asker, Elicitation } from "../core/question.ts";
import { errorResult, type Progress, type Tool, textResult } from "../core/tool.ts";
import type { Agent } from "./api.ts";
import { checkAgentOptions, checkRun, checkSessionFilter } from "./check-options.ts";
import { openHost } from "./host.ts";
import { parseWith, type Schema, toJsonSchema } from "./standard-schema.ts";

/** Whose run a call belongs to. For a subagent's call, that is the run which started the subagent. */
export interface Caller {
  session: string;
  user: string | undefined;
  instructions: string | undefined;
  metadata: JsonObject | undefined;
  signal: AbortSignal;
}

type CallerOf = (session: string, signal: AbortSignal) => Caller;

export interface AgentOptions {
  /** The path of an `agent.yaml`, or what one would hold. */
  config: string | ConfigInput;
  /** Where servers work. By default the current folder. */
  workspace?: string | undefined;
  /** In place of `process.env`. */
  env?: Env | undefined;
  /** Functions that the model may call. It sees each as `app__NAME`. */
  tools?: Record<string, FunctionTool> | undefined;
  /** Decides a call that needs approval. Without it, such a call is refused, and the run ends as `denied`. */
  approve?(call: Approval, context: Caller): boolean | Answer | Promise<boolean | Answer>;
  /** Answers a server's own question. Without it, the question is declined. */
  elicit?(question: Elicitation, context: Caller): Answer | Promise<Answer>;
}

export interface FunctionTool<Input = unknown> {
  description: string;
  input: Schema<Input>;
  /** A read-only tool runs without approval, and beside other calls. */
  readOnly?: boolean | undefined;
  /** A string goes to the model as it is, any other value as JSON, and what it throws as an error result. */
  run(input: Input, context: Caller & { progress(update: Progress): void }): unknown;
}

/** Gives `run` the type of `input`. */
export function tool<Input>(definition: FunctionTool<Input>): FunctionTool<Input> {
  return definition;
}

/** Loads a config and starts its servers. It throws a `UsageError` for a config or options with faults. */
export async function createAgent(given: string | AgentOptions): Promise<Agent> {
  const options: AgentOptions = typeof given === "string" ? { config: given } : given;
  checkAgentOptions(options);
  const place = { workspace: resolve(options.workspace ?? "."), env: { ...(options.env ?? process.env) } };
  const source = options.config;
  const config = await (typeof source === "string"
    ? loadConfig(resolve(source), place)
    : configFromObject(source, place));
  const { observe, callerOf } = trackCallers();
  const calling = new AsyncLocalStorage<string>();
  const tools = Object.entries(options.tools ?? {}).map(([name, each]) => asTool(name, each, callerOf, calling));
  const host = openHost(config, { tools, warnings: config.warnings, isolateSessions: true, observe });
  const ask = askerOf(options, callerOf);
  return {
    async run(prompt, settings) {
      checkRun(prompt, settings);
      return host.run(prompt, { ...settings, ask, within: calling.getStore() });
    },
    stream(prompt, settings) {
      checkRun(prompt, settings);
      return host.stream(prompt, { ...settings, ask, within: calling.getStore() });
    },
    async listSessions(filter = {}) {
      checkSessionFilter(filter);
      return host.listSessions(filter);
    },
    readSession: async (id) => host.readSession(String(id)),
    async close() {
      await host.close();
      calling.disable();
    },
  };
}

/** The log says whose run it is, also where the values were given to an earlier run of the session. */
function trackCallers(): { observe(session: string, entry: Entry): void; callerOf: CallerOf } {
  const contexts = new Map<string, RunContext>();
  return {
    observe(session, entry) {
      if (entry.type === "run") contexts.set(session, entry.flags);
      if (entry.type === "stop") contexts.delete(session);
    },
    callerOf(id, signal) {
      // A subagent's id extends its parent's.
      const session = [id.replace(/\..*/, ""), id].find((each) => contexts.has(each)) ?? id;
      const { user, instructions, metadata } = contexts.get(session) ?? {};
      return { session, user, instructions, metadata, signal };
    },
  };
}

/** `calling` tells a run that the function starts which session waits for it. */
function asTool(
  name: string,
  { description, input, readOnly = false, run }: FunctionTool,
  callerOf: CallerOf,
  calling: AsyncLocalStorage<string>,
): Tool {
  return {
    name,
    description,
    readOnly,
    origin: { server: "app", name },
    inputSchema: toJsonSchema(input),
    async call(args, { session, signal, progress }) {
      const parsed = await parseWith(input, args);
      if (parsed.fault !== undefined) return errorResult(`The arguments are not valid: ${parsed.fault}`);
      const caller = callerOf(session, signal);
      const value = await calling.run(caller.session, run, parsed.value, { ...caller, progress });
      if (value === undefined) return textResult("");
      const structured = copyJson(value);
      return { ...textResult(typeof value === "string" ? value : stringifyJson(structured)), structured };
    },
  };
}

function askerOf({ approve, elicit }: AgentOptions, callerOf: CallerOf): Asker | undefined {
  if (!approve && !elicit) return undefined;
  return async (question, { session = "", signal }) => {
    const caller = callerOf(session, signal);
    if (!(question.kind === "approval" ? approve : elicit)) return undefined;
    const answer = await (question.kind === "approval" ? approve?.(question, caller) : elicit?.(question, caller));
    return typeof answer === "object" ? answer : { accept: answer === true };
  };
}
