import { childController } from "../base/abort.ts";
import { UsageError } from "../base/errors.ts";
import { LONGEST_TIMER_MS } from "../base/timer.ts";
import { type Part, textOf, textPart } from "../core/content.ts";
import type { NewEntry } from "../core/entries.ts";
import type { Event, RunResult } from "../core/events.ts";
import { HAND_OVER } from "../core/hand-over.ts";
import { timeLimit } from "../core/limits.ts";
import { SessionError } from "../core/log.ts";
import { batchOf } from "../core/session-id.ts";
import { hasPrompt, isAnswered, lastRound, openCalls, openQuestions } from "../core/state.ts";
import { resultOf } from "../core/to-events.ts";
import { recordAnswer } from "../gate/ask.ts";
import { abandonCalls } from "../gate/run-calls.ts";
import { compact } from "../loop/compact.ts";
import { markEarlierMessage, offerAnotherTry, shortenRefusedMessage } from "../loop/earlier-message.ts";
import { loop } from "../loop/loop.ts";
import { endingOf } from "../loop/prepare-step.ts";
import { takePrompt } from "../loop/prompt.ts";
import type { Run } from "../loop/run.ts";
import type { Prompt } from "./api.ts";
import { checkIsConversation } from "./check-session.ts";
import { createRun, type OpenSession, type SessionOptions, withSession } from "./create-run.ts";
import { describeGit } from "./git-state.ts";
import { hasLateAnswer, matchAnswer } from "./late-answer.ts";
import { folderNotes, memoryUpdate } from "./notes/messages.ts";
import { type Notes, readNotes, startingFiles } from "./notes/read.ts";
import { openingOf } from "./opening.ts";
import { statusesOf, withOutput } from "./run-result.ts";
import type { Runtime } from "./runtime.ts";
import { siteOf } from "./site.ts";
import { describeOpenTasks } from "./subagents/progress.ts";
import { answerFor } from "./subagents/run-subagent.ts";

interface RunInput {
  prompt?: Part[];
  notes: Notes;
}

/** One run of one session, from its prompt to its result. Drivers reach it through `Host.sessions`. */
export async function performRun(runtime: Runtime, prompt: Prompt, options: SessionOptions): Promise<RunResult> {
  const { session, parent, onEvent } = options;
  return withSession(runtime, options, async (opened) => {
    const { state } = opened.journal;
    if (options.idempotent && state.run.stop?.reason === "completed") return readResult(runtime, opened);
    const run = await createRun(runtime, opened, performRun);
    run.folderNotes = () => folderNotes(run, runtime.config);
    run.emit({ type: "session", session, model: run.models[0].id, workspace: runtime.config.workspace });
    const input = await beginRun(runtime, run, opened, prompt);
    const timer = startTimeLimit(run, opened.controller);
    const stopListening = parent ? undefined : followServers(runtime, run);
    try {
      for await (const event of run.events.during(takeInput(runtime, run, input))) await onEvent?.(event, state);
      for await (const event of loop(run)) await onEvent?.(event, state);
    } finally {
      clearTimeout(timer);
      stopListening?.();
    }
    return readResult(runtime, opened);
  });
}

/** Logs that a run begins or continues. What is wrong with the request is thrown before anything is logged. */
async function beginRun(runtime: Runtime, run: Run, opened: OpenSession, given: Prompt): Promise<RunInput> {
  const { journal, flags, options } = opened;
  const { session, parent, caller } = options;
  const { state } = journal;
  checkIsConversation(session, state);
  const prompt = options.idempotent && hasPrompt(state) ? undefined : partsOf(given);
  if (!prompt && !hasPrompt(state)) throw new SessionError("no_task", "There is no task yet.");
  const answer = options.answer ?? answerFor(parent, openQuestions(state));
  const questions = answer ? await matchAnswer(state, answer) : [];
  const notes = await readNotes(startingFiles(runtime.config), runtime.config, run);

  const entries: NewEntry[] = [];
  if (!state.session) {
    // The first text is the user's own, and any after it are attachments.
    const words = prompt?.find((part) => part.type === "text")?.text ?? textOf(prompt ?? []);
    const origin = parent && { session: parent.run.session, call: parent.call };
    entries.push({
      ...openingOf(runtime.config, session, runtime.mask(words), flags.user),
      // The rows of a batch share one system prompt, and so its cache.
      git: parent || batchOf(session) ? undefined : await describeGit(runtime),
      parent: origin,
    });
    const sources = parent?.run.journal.state.flow.sources ?? {};
    if (Object.keys(sources).length > 0) entries.push({ type: "flow", sources });
  }
  const isRetry = options.retryFailed && state.run.stop;
  const continues =
    !prompt && (answer !== undefined || hasLateAnswer(state) || (options.idempotent === true && !isRetry));
  await journal.record(...entries, {
    type: "run",
    flags,
    site: siteOf(runtime.config),
    ...(continues && { continues }),
    ...(caller && { caller }),
  });
  if (answer) {
    const { calls: _, ...given } = answer;
    for (const question of questions)
      await recordAnswer(run, question, { answer: given, by: parent?.answer?.by ?? "user" });
  }
  return { prompt, notes };
}

/** Gives the model the project's memory and the user's message. */
async function takeInput(runtime: Runtime, run: Run, { prompt, notes }: RunInput): Promise<void> {
  const { journal, signal } = run;
  const mark = markEarlierMessage(journal.state);
  if (prompt) {
    const tasks = await describeOpenTasks(runtime, run);
    await abandonCalls(run, "the user sent a new message instead");
    await shortenRefusedMessage(run);
    await journal.record(...tasks);
  } else await journal.record(...offerAnotherTry(run));
  if (prompt || !isAnswered(journal.state)) await journal.record(...(await memoryUpdate(run, notes)));
  const objection = prompt && (await takePrompt(run, prompt, mark));
  if (objection === undefined) return;
  await journal.record({
    type: "stop",
    reason: "hook_stopped",
    message: objection,
    ...(signal.aborted && endingOf(signal)),
    ...(signal.reason === HAND_OVER && { handedOver: true }),
  });
}

function partsOf(prompt: Prompt): Part[] | undefined {
  if (prompt === undefined) return undefined;
  const parts = typeof prompt === "string" ? [textPart(prompt)] : prompt;
  const filled = parts.filter((part) => part.type !== "text" || part.text.trim() !== "");
  if (filled.length === 0) throw new UsageError("The prompt is empty. Say what the agent should do.");
  return filled;
}

function startTimeLimit({ limits, journal }: Run, controller: AbortController): NodeJS.Timeout | undefined {
  const { time } = limits;
  if (time === undefined) return undefined;
  const left = Math.min(time - journal.state.run.elapsedMs, LONGEST_TIMER_MS);
  return setTimeout(() => controller.abort(timeLimit(time)), Math.max(0, left));
}

function followServers(runtime: Runtime, run: Run): () => void {
  for (const server of runtime.pool.servers) run.emit({ type: "server", ...server.status() });
  return runtime.events.listen(run.emit, run.session);
}

function readResult({ pool }: Runtime, { journal, output }: OpenSession): Promise<RunResult> {
  return withOutput(resultOf(journal.state, statusesOf(pool.servers)), output?.read);
}

/** Compacts a session between two of its runs. It gives the `compaction` event, or a `warning` if the model failed. */
export function compactSession(
  runtime: Runtime,
  options: SessionOptions & { focus?: string },
): Promise<Event | undefined> {
  const { signal, release } = childController(options.signal, runtime.closing);
  return withSession<Event | undefined>(runtime, { ...options, signal }, async (opened) => {
    const { state } = opened.journal;
    const round = lastRound(state);
    if (!round) return undefined;
    const upTo = openCalls(state).length > 0 ? round.seq : round.seq + 1;
    const run = await createRun(runtime, opened, performRun);
    const failure = compact(run, { tier: "summary", upTo }, options.focus);
    let compaction: Event | undefined;
    for await (const event of run.events.during(failure)) if (event.type === "compaction") compaction = event;
    const message = (await failure)?.message;
    return message ? { type: "warning", message: runtime.mask(`Nothing was compacted. ${message}`) } : compaction;
  }).finally(release);
}
