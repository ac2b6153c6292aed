import type { Config, ModelConfig } from "../../config/types.ts";
import { openServers } from "../adapters/mcp/index.ts";
import { openModel } from "../adapters/models/index.ts";
import { openStore } from "../adapters/store/index.ts";
import { createSystem } from "../adapters/system/index.ts";
import type { Tracer, TracerDeps } from "../adapters/tracing/index.ts";
import { wantsTracing } from "../adapters/tracing/wanted.ts";
import { childController } from "../base/abort.ts";
import { messageOf } from "../base/errors.ts";
import { createMask, type Mask } from "../base/secrets.ts";
import type { Store } from "../core/log.ts";
import type { Model } from "../core/model.ts";
import type { Grant } from "../core/question.ts";
import type { Ranker } from "../core/search.ts";
import type { ServerStatus } from "../core/server.ts";
import type { System } from "../core/system.ts";
import type { Tool, ToolSource } from "../core/tool.ts";
import { couldRun } from "../gate/rules/could-run.ts";
import type { HostOptions, Servers } from "./api.ts";
import { createHostEvents, type HostEvents } from "./host-events.ts";
import { createIsolation, type Isolation } from "./isolation/index.ts";
import { createRuleSaver, type RuleSaver } from "./saved-rules.ts";
import { createRankers } from "./tool-search.ts";
import { guardServers, guardTool } from "./write-guard/index.ts";

/** What all the runs of one agent share. */
export interface Runtime {
  readonly config: Config;
  readonly options: HostOptions;
  readonly system: System;
  readonly pool: Servers;
  /** Only under `isolateSessions`. */
  readonly isolation?: Isolation;
  /** Aborts when the agent is closed. */
  readonly closing: AbortSignal;
  readonly events: HostEvents;
  /** Answers of "always", which the config in memory does not hold yet. */
  readonly grants: Grant[];
  saveRule: RuleSaver["save"];
  /** Only where the environment asks for traces. */
  readonly tracer?: Tracer;
  mask: Mask;
  store(): Promise<Store>;
  model(model: ModelConfig): Promise<Model>;
  ranker(): Ranker | undefined;
  /** The tools that no server provides: the program's functions, skills and code mode. */
  ownTools(): Promise<ToolSource[]>;
  reload(config: Config): Promise<void>;
  /** It ends the servers once the runs are `drained`. */
  close(drained: Promise<void>): Promise<void>;
}

export function openRuntime(first: Config, options: HostOptions): Runtime {
  let config = first;
  let masking = createMask(config.secrets);
  const mask: Mask = (text) => masking(text);
  const system = createSystem(config.env);
  const closing = childController();
  const events = createHostEvents(mask);
  const { announce, warn } = events;
  const warnOnce = events.warnOnceFor("", announce);
  for (const warning of options.warnings ?? []) warn(warning);

  let isolation: Isolation | undefined;
  const onStatus = (status: ServerStatus, session?: string) =>
    announce({ type: "server", ...status }, session === undefined ? undefined : [session]);
  const openPool = () =>
    openServers(config, {
      system,
      mask,
      ignoreLock: options.ignoreLock,
      cachesTools: !options.ignoreToolCache,
      showsApps: options.showsApps,
      questionsWait: options.questionsWait,
      onStatus: (status) => onStatus(status, isolation?.holderOf(status.name)),
      onWarning: warn,
      debug: options.debug,
      onToolsChanged: options.onToolsChanged,
      couldRun: (server, name) => couldRun(config, server, name),
      unsearchable: async (server) => (await import("../gate/rules/unsearchable.ts")).findUnsearchable(config, server),
    });
  const startServers = () => guardServers(openPool(), () => config);
  const pool = options.servers?.(startServers) ?? startServers();
  if (options.isolateSessions) isolation = createIsolation(pool, () => config, { onStatus, warn });
  const tracer = startTracing({ config: () => config, fetch: system.fetch, mask, warn: warnOnce });

  /** A key that a command prints is not known when the config is read. */
  function onKey(key: string): void {
    config = { ...config, secrets: [...config.secrets, key] };
    masking = createMask(config.secrets);
  }

  let store: Promise<Store> | undefined;
  let ownTools: Promise<ToolSource[]> | undefined;
  const models = new Map<string, Promise<Model>>();
  const grants: Grant[] = [];
  const rankerOf = createRankers({ system, events, onKey, signal: closing.signal, wrap: options.ranker });
  const saver = createRuleSaver(() => config);
  return {
    get config() {
      return config;
    },
    options,
    system,
    pool,
    isolation,
    grants,
    saveRule: saver.save,
    tracer,
    mask,
    events,
    closing: closing.signal,
    async store() {
      if (options.store) return options.store;
      store ??= openStore(config);
      return store;
    },
    ranker: () => rankerOf(config),
    ownTools() {
      ownTools ??= openOwnTools(config, options.tools ?? [], warnOnce);
      return ownTools;
    },
    model(model) {
      const key = JSON.stringify(model);
      const open = () => openModel(model, { env: config.env, fetch: system.fetch, spawn: system.spawn, onKey });
      const opened = models.get(key) ?? options.model?.(model, open) ?? open();
      models.set(key, opened);
      opened.catch(() => models.delete(key));
      return opened;
    },
    async reload(next) {
      // A server that goes on running may still print a secret of the old config.
      config = { ...next, secrets: [...new Set([...config.secrets, ...next.secrets])] };
      masking = createMask(config.secrets);
      ownTools = undefined;
      models.clear();
      grants.length = 0;
      await pool.update(config);
    },
    async close(drained) {
      closing.abort();
      await drained;
      await Promise.all([pool.close(), isolation?.close()])
        .finally(() => tracer?.close())
        .finally(() => system.close());
      await saver.flush(warn);
      await store?.then(
        (opened) => opened.close(),
        () => {},
      );
    },
  };
}

async function openOwnTools(config: Config, tools: Tool[], warn: (message: string) => void): Promise<ToolSource[]> {
  const listing = { tools: tools.map((tool) => (tool.origin ? guardTool(tool, () => config) : tool)) };
  const sources: ToolSource[] = tools.length > 0 ? [{ list: async () => listing }] : [];
  if (config.skills.length > 0)
    sources.push((await import("../adapters/tools/skills/index.ts")).skillSource(config, warn));
  if (config.codeMode) sources.push((await import("../adapters/tools/code/index.ts")).codeSource());
  return sources;
}

/** Loads tracing if the environment asks for it. No run waits for that, and whatever goes wrong costs only a warning. */
function startTracing(deps: TracerDeps): Tracer | undefined {
  if (!wantsTracing(deps.config().env)) return undefined;
  const complain = (error: unknown) => void deps.warn(`Nothing is traced. ${messageOf(error)}`);
  const tracer = import("../adapters/tracing/index.ts").then(({ openTracer }) => openTracer(deps)).catch(complain);
  return {
    hear: (session, entry) => void tracer.then((opened) => opened?.hear(session, entry)).catch(complain),
    close: () => tracer.then((opened) => opened?.close()).catch(complain),
  };
}
