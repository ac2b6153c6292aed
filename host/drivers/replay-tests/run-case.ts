import { resolve } from "node:path";
import { loadConfig } from "../../../config/load.ts";
import type { Config, ServerConfig } from "../../../config/types.ts";
import { memoryStore } from "../../adapters/store/memory.ts";
import { childController } from "../../base/abort.ts";
import { createMask } from "../../base/secrets.ts";
import type { FinishedEntry, Flags } from "../../core/entries.ts";
import type { RunResult } from "../../core/events.ts";
import type { HostOptions } from "../../runtime/api.ts";
import { openHost } from "../../runtime/host.ts";
import type { Case } from "./case-file.ts";
import { runSetup } from "./case-setup.ts";
import { checkFiles, findUnmetExpectations, unmetFiles, unmetRecordedFiles } from "./expect.ts";
import { findUnknownNotCalls, type RunTrace } from "./expect-calls.ts";
import { createRecorder } from "./record.ts";
import type { Recording } from "./recording.ts";
import { createReplay } from "./replay.ts";
import { checkStaleness } from "./staleness.ts";
import { inWorkspace } from "./workspace.ts";

/** Stops that usually have an outside cause. A run that ends so replaces no recording, unless the case expects it. */
const INCIDENTAL_STOPS = ["error", "server_failed"];
/** Stops that depend on timing, which a replay cannot repeat. */
const UNREPEATABLE = ["max_time", "interrupted"];

/** What all the cases of one command share. */
export interface Setup {
  /** As loaded in the user's own folder. */
  config: Config & { file: string };
  flags: Flags;
  signal: AbortSignal;
}

/** One run of one case. It passed if it has no failures. */
export interface Trial {
  failures: string[];
  notes: string[];
  result?: RunResult;
  recording?: Recording;
  /** The failure is that the recording no longer holds. */
  stale?: boolean;
}

export function runLive(test: Case, setup: Setup, record: boolean): Promise<Trial> {
  const { expect = {} } = test;
  return inCase(test, setup, async (config) => {
    const recorder = record ? createRecorder(config) : undefined;
    // The recorder has noted the starting files as a replay will find them, without what this adds.
    const fault = test.setup && (await runSetup(test.setup, config, setup.config.workspace, setup.signal));
    if (fault) return { failures: [createMask(config.secrets)(fault)], notes: [] };
    const { notes, ...trace } = await perform(test, config, setup, recorder?.options);
    const { result } = trace;
    const failures = [...findUnmetExpectations(expect, trace), ...unmetFiles(expect, config.workspace)];
    if (failures.length > 0 && !test.files && !test.setup && trace.calls.some(({ status }) => status === "error")) {
      notes.push("The case began in an empty folder. To give it starting files, set `files`.");
    }
    if (result.stop === "server_failed" && expect.stop !== result.stop && !test.setup) {
      notes.push("A case's workspace has no .git or node_modules. If a server needs them, make them in `setup`.");
    }
    const usable =
      !UNREPEATABLE.includes(result.stop) && (!INCIDENTAL_STOPS.includes(result.stop) || result.stop === expect.stop);
    if (recorder && !usable) notes.push(`It was not recorded, as it stopped with ${result.stop}.`);
    return {
      failures: failures.map(createMask(config.secrets)),
      notes,
      result,
      recording:
        usable && recorder
          ? { ...recorder.finish(test.name), fileChecks: checkFiles(expect, config.workspace) }
          : undefined,
    };
  });
}

export function runReplay(test: Case, setup: Setup, recording: Recording): Promise<Trial> {
  const { expect = {} } = test;
  return inCase(test, setup, async (config) => {
    const before = checkStaleness(recording, config);
    if (before.difference) return { failures: [before.difference], notes: [], stale: true };
    const replay = createReplay(recording, config);
    const { signal, release } = childController(setup.signal, replay.signal);
    const { notes, ...trace } = await perform(test, config, { ...setup, signal }, replay.options).finally(release);
    const { result } = trace;
    const difference = replay.difference(result.stop);
    if (difference) return { failures: [difference], notes, stale: true };
    const { fileChecks } = recording;
    const skipped = [
      ...(Object.values(config.hooks).flat().length > 0 ? ["the hooks"] : []),
      ...(expect.files && !fileChecks ? ["the checks on files"] : []),
    ];
    if (skipped.length > 0) notes.push(`The replay skipped ${skipped.join(" and ")}, which need --live or --record.`);
    const files = fileChecks ? unmetRecordedFiles(expect, fileChecks) : [];
    const failures = [...findUnmetExpectations(expect, trace), ...files];
    return { failures, notes: [...before.notes, ...notes], result };
  });
}

/** The config is read again for each workspace, since its rules and servers are relative to that. */
function inCase(test: Case, { config: base }: Setup, work: (config: Config) => Promise<Trial>): Promise<Trial> {
  return inWorkspace(test, async (workspace) => {
    const config = await loadConfig(base.file, { workspace, env: base.env });
    const servers = config.servers.map((server) => withScriptsOf(base, server));
    return work({ ...config, servers, stateFolder: base.stateFolder, checkpoints: "never" });
  });
}

/** `args: [server.js]` means a script in the user's folder, which the case's workspace does not have. */
function withScriptsOf({ workspace, ownFiles, servers }: Config, server: ServerConfig): ServerConfig {
  const { transport } = server;
  const usual = servers.find(({ name }) => name === server.name)?.transport;
  if (transport.type !== "stdio" || usual?.type !== "stdio" || usual.cwd !== workspace) return server;
  const args = transport.args.map((arg, at) => {
    const path = resolve(workspace, usual.args[at] ?? arg);
    return ownFiles.includes(path) ? path : arg;
  });
  return { ...server, transport: { ...transport, args } };
}

async function perform(
  test: Case,
  config: Config,
  setup: Setup,
  parts?: HostOptions,
): Promise<RunTrace & { notes: string[] }> {
  const { flags, signal } = setup;
  const calls: FinishedEntry[] = [];
  const notes: string[] = [];
  const observe: HostOptions["observe"] = (_, entry) => entry.type === "finished" && calls.push(entry);
  const host = openHost(config, { ...parts, store: memoryStore(), observe, ignoreToolCache: true });
  try {
    const options = { ...flags, agent: flags.agent ?? test.agent, onAsk: flags.onAsk ?? test.onAsk ?? "deny", signal };
    const result = await host.run(test.prompt, {
      ...options,
      onEvent: (event) => event.type === "warning" && notes.push(event.message),
    });
    if (signal.aborted || result.stop === "server_failed") return { result, calls, tools: [], notes };
    for (const [name, status] of Object.entries(result.servers)) {
      if (status === "failed") notes.push(`The optional server "${name}" failed, and the run went on without it.`);
    }
    const tools = [...(await host.catalog()).tools.keys()];
    return { result, calls, tools, notes: [...notes, ...findUnknownNotCalls(test.expect ?? {}, tools)] };
  } finally {
    await host.close();
  }
}
