import type { Config } from "../../../../config/types.ts";
import { streamEntries } from "../../../adapters/store/sessions.ts";
import { messageOf, UsageError } from "../../../base/errors.ts";
import { stringifyJson } from "../../../base/json.ts";
import type { Part } from "../../../core/content.ts";
import type { Flags } from "../../../core/entries.ts";
import type { Event, RunResult } from "../../../core/events.ts";
import { fold } from "../../../core/fold.ts";
import { SessionError } from "../../../core/log.ts";
import type { Mode } from "../../../core/mode.ts";
import type { Asker } from "../../../core/question.ts";
import { NO_SPEND } from "../../../core/usage.ts";
import type { Host, HostRunOptions } from "../../../runtime/api.ts";
import { expectFlags } from "../../../runtime/sandboxed-tools.ts";
import { rememberPlace } from "../sessions/state-folders.ts";
import { isInteractive, print } from "../terminal.ts";
import { serverDebug } from "../verbose.ts";
import { withHost } from "../with-host.ts";
import { EXIT_CODES, reportEnding } from "./ending.ts";
import { flagsOf, type RunFlags } from "./flags.ts";
import { createProgressPrinter, type ProgressPrinter } from "./progress.ts";

/**
 * Does one run for `run`, `resume` or `approve`: stdout gets its answer or JSON, and stderr the rest.
 * `kept` are the flags of the session's last run.
 */
export async function printRun(
  config: Config,
  given: RunFlags,
  message: Part | undefined,
  { kept, session, answer }: Pick<HostRunOptions, "session" | "answer"> & { kept?: Flags } = {},
): Promise<void> {
  const format = given.json ? "json" : (given.outputFormat ?? "text");
  const flags = flagsOf(given);
  const detail = given.quiet ? "quiet" : given.verbose ? "verbose" : "normal";
  const progress = createProgressPrinter(detail, format === "text" && !flags.outputSchema, config);

  rememberPlace(config);
  async function perform(host: Host, signal: AbortSignal): Promise<void> {
    expectFlags(host, { ...kept, ...flags });
    const prompt = await withAttachments(message, given.attach ?? [], host);
    let chosen: Mode | undefined;
    const ask = isInteractive() ? terminalAsker(host, progress, (mode) => (chosen = mode)) : undefined;
    const began = Date.now();
    let soFar = { session: "", turns: 0, ...NO_SPEND };
    let answered = false;
    function onEvent(event: Event): void {
      progress.tell(event);
      answered ||= event.type === "text";
      if (event.type === "session") soFar = { ...soFar, session: event.session };
      if (event.type === "usage") soFar = { ...soFar, turns: event.turns, usage: event.usage, cost: event.cost };
      if (format === "stream-json" && event.type !== "warning") print(stringifyJson(event));
    }
    const options = { ...flags, session, signal, ask, onEvent, chosenMode: () => chosen };
    const run =
      session && answer ? host.sessions.answer(session, answer, options) : host.sessions.start(prompt, options);
    const result = await run.result.catch((error: unknown): RunResult => {
      if (error instanceof SessionError) error.message += adviceFor(error, run.session);
      if (error instanceof UsageError) throw error;
      // A failing log throws, as does a bug. A script that reads the output is still owed its last line.
      const nothing = { text: "", denied: [], pending: [], servers: {}, durationMs: Date.now() - began };
      return { type: "result", stop: "error", ...soFar, ...nothing, error: messageOf(error) };
    });
    onEvent(result);
    if (format === "json") print(stringifyJson(result));
    if (format === "text" && !(progress.streamsAnswer && answered)) printAnswer(result);
    if (result.stop === "error" && (await isModelMisnamed(host, run.session))) throw new UsageError(result.error);
    await reportEnding(result, detail === "quiet", config);
    process.exitCode = EXIT_CODES[result.stop];
  }
  const debug = serverDebug(given.quiet ? 0 : given.verbose, (text) => progress.tell({ type: "notice", text }));
  await withHost(config, perform, { debug, questionsWait: [flags.onAsk, kept?.onAsk].includes("wait") });
}

/** A resume would then fail in the same way. The error may also be the log's own, which has been reported. */
async function isModelMisnamed(host: Host, session: string): Promise<boolean> {
  const state = await host
    .store()
    .then((store) => fold(streamEntries(store, session)))
    .catch(() => undefined);
  return state?.run.stop?.request?.kind === "usage";
}

function printAnswer({ output, text }: RunResult): void {
  if (output !== undefined) print(stringifyJson(output));
  else if (text) print(text.replace(/\n$/, ""));
}

async function withAttachments(message: Part | undefined, names: string[], host: Host): Promise<Part[] | undefined> {
  if (message === undefined && names.length === 0) return undefined;
  if (message === undefined) throw new UsageError("--attach needs a prompt, to say what to do with the file.");
  const attached = names.length > 0 ? await (await import("../attach.ts")).readAttachments(names, host) : [];
  return [message, ...attached];
}

function terminalAsker(host: Host, progress: ProgressPrinter, setMode: (mode: Mode) => void): Asker {
  return async (question, { signal }) => {
    const { askOnTerminal } = await import("../ask.ts");
    await new Promise(setImmediate); // What led up to the question is told first.
    const resume = progress.pause();
    return askOnTerminal(question, host.config, signal, setMode).finally(resume);
  };
}

export function adviceFor({ code, form }: SessionError, session: string): string {
  const advice: Partial<Record<SessionError["code"], string>> = {
    no_session: " Run maitre sessions to list them.",
    no_task: ' Give one: maitre run "the task"',
    not_waiting: ` To carry it on: maitre resume ${session}`,
    no_form: " Leave out --answer.",
    bad_form: `\nGive --answer JSON that fits ${JSON.stringify(form)}`,
  };
  return advice[code] ?? "";
}
