import { unlessAborted } from "../base/abort.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { type Part, textOf, textPart } from "../core/content.ts";
import type { Ending } from "../core/entries.ts";
import { isHandingOver } from "../core/hand-over.ts";
import { noteLostState } from "../core/lost-state.ts";
import { openCalls, type State } from "../core/state.ts";
import type { StepContext } from "../core/step.ts";
import { takePrompt } from "./prompt.ts";
import { currentModel, type Run } from "./run.ts";
import { logSettings } from "./settings.ts";

/** Models get worse long before a large window is full, and every turn pays for the whole prompt. */
const DEFAULT_COMPACT_AT = 150_000;
const COMPACT_SHARE = 0.75;
const RESULT_SHARE = 0.2;
const KEPT_SHARE = 0.35;
const MAX_KEPT_TOKENS = 60_000;

/**
 * Brings the log up to date with the world (new tools, new messages), and gives what else bears on the next step.
 * The first step may be `ahead` of the servers, and have their tools as they are remembered.
 */
export async function prepareStep(run: Run, isFirst: boolean): Promise<StepContext & { ahead: boolean }> {
  const { signal, context, limits } = run;
  const remembered = isFirst && isRequestNext(run.journal.state) ? run.rememberedTools() : undefined;
  const [tools, window = Infinity] = await Promise.all([
    unlessAborted(remembered ?? run.listTools(), signal),
    unlessAborted(currentModel(run).window(), signal),
  ]);
  const failed = tools && "reason" in tools ? tools : undefined;
  if (tools && "offered" in tools && tools !== run.catalog) await logSettings(run, tools);
  if (!signal.aborted && !failed) for (const note of (await run.folderNotes?.()) ?? []) await run.journal.record(note);
  if (!signal.aborted && !failed) for (const prompt of run.inbox?.() ?? []) await takeQueuedPrompt(run, prompt);
  await logMode(run);
  if (!signal.aborted && !failed && isRequestNext(run.journal.state)) {
    await logLostState(run);
    await logPermissions(run);
  }

  run.resultTokens = Math.min(context.resultTokens, Math.floor(window * RESULT_SHARE));
  run.keptTokens = Math.min(MAX_KEPT_TOKENS, Math.floor(window * KEPT_SHARE));
  const compactAt = Math.min(context.compactAt ?? Math.min(DEFAULT_COMPACT_AT, window * COMPACT_SHARE), window);
  const aborted = signal.aborted ? endingOf(signal) : undefined;
  const handingOver = isHandingOver(signal, run.journal.state);
  return { limits, window, compactAt, aborted, handingOver, failed, overspent: run.overspent?.(), ahead: !!remembered };
}

async function takeQueuedPrompt(run: Run, prompt: Part[]): Promise<void> {
  const objection = await takePrompt(run, prompt);
  if (objection) run.emit({ type: "warning", message: `A hook kept your message from the model: ${objection}` });
}

/** A note goes in only where a request comes next: after a message, or after the last result of a reply's calls. */
function isRequestNext(state: State): boolean {
  const last = state.history.at(-1);
  return last?.type !== "round" || (last.calls.length > 0 && openCalls(state).length === 0);
}

/** So that a resume goes on in the mode that the user chose last. */
async function logMode({ journal, chosenMode }: Run): Promise<void> {
  const mode = chosenMode?.();
  if (mode && mode !== journal.state.run.flags.mode) await journal.record({ type: "mode", mode });
}

/** It is a message and not part of the system prompt, so a change costs neither the cache nor the thinking. */
async function logPermissions({ journal, permissionsUpdate }: Run): Promise<void> {
  const told = journal.state.history.findLast((item) => item.type === "input" && item.source === "permissions");
  const text = await permissionsUpdate(told?.type === "input" ? textOf(told.parts) : undefined);
  if (text) await journal.record({ type: "input", source: "permissions", parts: [textPart(text)] });
}

async function logLostState({ journal, catalog, emit }: Run): Promise<void> {
  const { state } = journal;
  const note = noteLostState(state.instances, catalog.tools);
  if (!note) return;
  await journal.record({ type: "input", source: "note", parts: note.parts, lost: note.lost });
  for (const message of note.warnings) emit({ type: "warning", message });
}

/** A time limit aborts with its own ending. Any other abort is an interrupt, whose reason may name a `user`. */
export function endingOf({ reason }: AbortSignal): Ending {
  const { reason: kind, message, user } = isObject(reason) ? reason : ({} as JsonObject);
  if (kind === "max_time" || kind === "interrupted") return { reason: kind, message: String(message) };
  return { reason: "interrupted", ...(typeof user === "string" && { user }) };
}
