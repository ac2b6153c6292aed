import { messagesOf } from "../core/history.ts";
import type { Block, Delta, Failure } from "../core/model.ts";
import { NO_SPEND, type Spend, totalTokens } from "../core/usage.ts";
import { type EarlyCalls, watchCalls } from "../gate/early-calls.ts";
import { askAhead } from "./ask-ahead.ts";
import { loadFiles } from "./load-files.ts";
import { currentModel, type Run } from "./run.ts";

/** One request: its deltas go out as events, its reads start as they come, and its reply is logged. */
export async function requestReply(run: Run, ahead: boolean): Promise<Failure | undefined> {
  const { journal, signal } = run;
  const { settings, replies } = journal.state;
  const { outputSchema } = journal.state.run.flags;
  const model = currentModel(run);
  const { system = "", tools = [] } = settings ?? {};
  const messages = messagesOf(journal.state, await loadFiles(run));
  const request = { purpose: "turn", turn: replies, system, tools, messages } as const;
  let watching: EarlyCalls | undefined;
  // Not before there is a reply, by when the run has the live catalog.
  const early = () => (watching ??= watchCalls(run));
  let text = "";
  const listen = (delta: Delta) => {
    if (delta.type === "text") text += delta.text;
    relay(run, early, delta);
  };

  const began = Date.now();
  let ms = 0;
  const ask = (hear: typeof listen, abort: AbortSignal) =>
    model.reply({ ...request, outputSchema }, hear, abort).finally(() => (ms = Date.now() - began));
  const outcome = await (ahead ? askAhead(run, ask, listen) : ask(listen, signal));
  if (outcome.type === "dropped") {
    const { ending, spend } = outcome;
    await (ending ? journal.record({ type: "stop", ...ending, spend }) : recordInterrupted(run, { spend, ms }));
    return undefined;
  }
  if (outcome.type === "reply") {
    const blocks = early().identify(outcome.blocks);
    const logged = journal.record({ ...outcome, blocks, model: model.id, ms, price: model.price });
    await Promise.all([logged, early().settle(outcome.stop === "refusal")]);
    await fallBackIfRefused(run);
    return undefined;
  }
  await early().settle(true);
  if (!signal.aborted) return outcome;
  await recordInterrupted(run, { text, spend: outcome.spend, ms });
  return undefined;
}

async function fallBackIfRefused(run: Run): Promise<void> {
  const { ending, fallbacks } = run.journal.state.run;
  const fallback = run.models[fallbacks + 1]?.id;
  if (ending?.reason !== "refused" || !fallback || run.signal.aborted) return;
  const [model, message] = [currentModel(run).id, run.mask(ending.message ?? "")];
  await run.journal.record({ type: "retry", model, kind: "fatal", message, ms: 0, delayMs: 0, fallback });
}

/** Logs what an interrupted request had said and cost, if anything. */
export async function recordInterrupted(
  run: Run,
  { text = "", spend = NO_SPEND, ms }: { text?: string; spend?: Spend; ms: number },
): Promise<void> {
  const blocks: Block[] = text.trim() ? [{ type: "text", text }] : [];
  if (blocks.length === 0 && totalTokens(spend.usage) === 0) return;
  const { id: model, price } = currentModel(run);
  await run.journal.record({ type: "reply", blocks, stop: "interrupted", ...spend, model, ms, price });
}

function relay(run: Run, early: () => EarlyCalls, delta: Delta): void {
  if (delta.type === "call_begun") early().begun(delta.name);
  else if (delta.type === "call") early().whole(delta.call);
  else if (delta.type === "warning") run.warnOnce(delta.text, delta.topic);
  else if (delta.text !== "") run.emit({ type: delta.type, text: delta.text });
}
