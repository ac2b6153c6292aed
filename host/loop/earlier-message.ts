import { textPart } from "../core/content.ts";
import type { InputEntry, NewEntry } from "../core/entries.ts";
import { longMessageSizes, MIN_MESSAGE_TOKENS } from "../core/long-messages.ts";
import { findRefused } from "../core/refusal.ts";
import { hasPrompt, isAnswered, lastRound, openCalls, type State } from "../core/state.ts";
import { compact } from "./compact.ts";
import type { Run } from "./run.ts";

const CALLED_OFF =
  "[The user interrupted the work on their previous message: it is called off. " +
  "Do not carry on with it, unless their next message asks you to.]";
const UNANSWERED =
  "[The user's previous message got no reply, since the run ended first. " +
  "Do not act on it, unless their next message refers to it or asks you to go on.]";
const DECLINED =
  "[An earlier request was declined, and part of the conversation is left out here. " +
  "Calls that were made for it may have had effects. Do not take it up again.]";

/** A note to go before a new message if the last one went unanswered, so that the model does not act on both. */
export function markEarlierMessage(state: State): InputEntry[] {
  if (state.refusedBy !== undefined)
    return [{ type: "input", source: "dropped", refusedFrom: findRefused(state), parts: [textPart(DECLINED)] }];
  if (!hasPrompt(state) || isAnswered(state)) return [];
  const calledOff = state.lastStop?.reason === "interrupted";
  const last = state.history.findLast(
    (item) => item.type === "round" || item.source === "user" || item.source === "summary",
  );
  if (!calledOff && (last?.type === "round" || last?.source === "summary")) return [];
  return [{ type: "input", source: "dropped", parts: [textPart(calledOff ? CALLED_OFF : UNANSWERED)] }];
}

/** The service would refuse every later request too, if a message's bulk or its files were the cause. */
export async function shortenRefusedMessage(run: Run): Promise<void> {
  const { state } = run.journal;
  const from = lastRound(state)?.seq ?? 0;
  if (state.lastStop?.request?.kind !== "fatal" || longMessageSizes(state.history, from).length === 0) return;
  await compact(run, { tier: "messages", upTo: 0, shorten: { from, tokens: MIN_MESSAGE_TOKENS } });
}

/** Tells the model of a resumed run to try its unapproved calls again, since the rules or the flags may have changed. */
export function offerAnotherTry({ journal, approvals }: Run): NewEntry[] {
  const { stillDenied, seq, resumedSeq } = journal.state.run;
  // The model would read the note after a result that a crash has held up, as a request to repeat that call.
  const underWay = openCalls(journal.state).map(({ block, state }) => state.decision?.tool ?? block.name);
  const untried = stillDenied.filter(({ tool }) => !underWay.includes(tool));
  if (untried.length === 0 || seq !== resumedSeq || approvals.onAsk === "deny") return [];
  const tools = [...new Set(untried.map(({ tool }) => tool))].join(", ");
  const text = `The user has resumed the task. Calls to ${tools} were refused for want of approval, which may be given this time. Make those that are still needed again.`;
  return [{ type: "input", source: "note", parts: [textPart(text)] }];
}
