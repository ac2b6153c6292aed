import { compactHistory } from "./compaction.ts";
import { textOf } from "./content.ts";
import { declinedIn } from "./declined.ts";
import type { Entry, EntryOf } from "./entries.ts";
import { flowOfInput, flowOfResult } from "./entry-flow.ts";
import { withoutBytes } from "./files.ts";
import { updateFlow } from "./flow.ts";
import { replyText, settingsTokens } from "./history.ts";
import { findLinks } from "./links.ts";
import { retireCalls, retireCompactedCalls, retireNestedCalls } from "./past-calls.ts";
import { leaveOutRefused } from "./refusal.ts";
import {
  type CallState,
  emptyRun,
  emptyState,
  lastRound,
  openCalls,
  openQuestions,
  type State,
  unapprovedCalls,
} from "./state.ts";
import { partsTokens, textTokens } from "./tokens.ts";
import { addSpend, promptTokens } from "./usage.ts";

export async function fold(entries: AsyncIterable<Entry>): Promise<State> {
  const state = emptyState();
  for await (const entry of entries) apply(state, entry);
  return state;
}

/** Takes one more entry into the state. It works in place, so that a long session folds in linear time. */
export function apply(state: State, entry: Entry): void {
  const spend = entry.type === "reply" ? entry : "spend" in entry ? entry.spend : undefined;
  if (spend) [state.spend, state.run.spend] = [addSpend(state.spend, spend), addSpend(state.run.spend, spend)];
  switch (entry.type) {
    case "session":
      state.session = entry;
      break;
    case "run":
      applyRun(state, entry);
      break;
    case "mode":
      state.run.flags = { ...state.run.flags, mode: entry.mode };
      break;
    case "settings":
      state.tokens += settingsTokens(entry) - settingsTokens(state.settings);
      state.settings = entry;
      updateFlow(state.flow, { urls: findLinks(entry.system) });
      state.thinkingFrom = entry.seq;
      break;
    case "input":
      applyInput(state, withoutBytes(entry));
      break;
    case "reply":
      applyReply(state, entry);
      break;
    case "retry":
      applyRetry(state, entry);
      break;
    case "decision":
      applyDecision(state, entry);
      break;
    case "answer":
      applyAnswer(callState(state, entry.call), entry);
      break;
    case "started":
    case "task":
      Object.assign(callState(state, entry.call), { [entry.type]: entry });
      break;
    case "question":
      // A call that has asked a question is not running, so a crash must not make its outcome unknown.
      Object.assign(callState(state, entry.call), { question: entry, answer: undefined });
      if (entry.resume) callState(state, entry.call).started = undefined;
      break;
    case "grant":
      state.grants.push(entry.grant);
      break;
    case "flow":
      updateFlow(state.flow, entry);
      break;
    case "finished":
      applyResult(state, withoutBytes(entry));
      break;
    case "compaction":
      state.history = compactHistory(state, entry);
      for (const key of entry.released ?? []) state.kept.delete(key);
      retireCompactedCalls(state, entry.upTo);
      state.tokens = entry.after;
      state.thinkingFrom = entry.seq;
      state.run.overflow = false;
      break;
    case "stop":
      state.run.stop = entry;
      if (entry.reason === "waiting") {
        for (const { call } of openQuestions(state)) callState(state, call).waitsSince ??= entry.seq;
      }
      // A prompt that a hook blocked never reached the model, so `lastStop` still describes the prompt before it.
      if (entry.reason !== "hook_stopped") state.lastStop = entry;
      break;
    default:
      entry satisfies never;
  }
  state.seq = entry.seq + 1;
  state.at = entry.at;
}

function callState(state: State, id: string): CallState {
  const known = state.calls.get(id);
  if (known) return known;
  const call: CallState = {};
  if (openCalls(state).length === 0) state.early.push(id);
  state.calls.set(id, call);
  return call;
}

function forgetEarlyCalls(state: State): void {
  for (const id of state.early.splice(0)) state.calls.delete(id);
}

function applyRun(state: State, entry: EntryOf<"run">): void {
  const { seq, turns, spend, denied, stillDenied, cuts, blanks, sentBack, since, elapsedMs, ending, stop } = state.run;
  const counts = { seq, turns, spend, denied, stillDenied, cuts, blanks, sentBack };
  const fresh = { seq: entry.seq, stillDenied: stop?.reason === "completed" ? [] : unapprovedCalls(state) };
  state.run = {
    ...emptyRun(),
    ...(entry.continues ? { ...counts, elapsedMs: elapsedMs + (stop?.at ?? state.at) - since } : fresh),
    // A crash must not lose an ending that was decided but not yet carried out.
    ending: entry.continues && !stop ? ending : undefined,
    resumedSeq: entry.seq,
    flags: entry.flags,
    site: entry.site,
    since: entry.at,
  };
  forgetEarlyCalls(state);
}

function applyInput(state: State, input: EntryOf<"input">): void {
  const { run } = state;
  for (const id of input.lost ?? []) state.instances.delete(id);
  if (input.refusedFrom !== undefined) leaveOutRefused(state, input.refusedFrom);
  state.history.push(input);
  // A subagent's task was written by a model.
  if (!state.session?.parent) updateFlow(state.flow, flowOfInput(input, state.flow));
  state.tokens += partsTokens(input.parts);
  if (input.source !== "cut") state.answer = "";
  if (input.stopHook !== undefined) {
    const { times = 0, idle = 0 } = run.sentBack ?? {};
    run.sentBack = { times: times + 1, idle: idle + 1, last: input };
  }
  if (input.source !== "user") return;
  state.refusedBy = undefined;
  state.lastStop = undefined;
  run.sentBack = undefined;
  run.stillDenied = [];
}

function applyAnswer(call: CallState, entry: EntryOf<"answer">): void {
  const { live } = entry;
  if (!live) Object.assign(call, { answer: entry, waitsSince: undefined });
  const declined = declinedIn(entry);
  if ((live || call.question?.resume) && declined?.reason) call.reasons = [...(call.reasons ?? []), declined];
}

function applyDecision(state: State, decision: EntryOf<"decision">): void {
  const call = callState(state, decision.call);
  call.decision = decision;
  // A script that is run again gives its new calls the old ids.
  call.task = undefined;
  call.reasons = undefined;
  const round = lastRound(state);
  const declined = declinedIn(call.answer);
  if (round && declined?.by === decision.by) round.declined ??= { tool: decision.tool, ...declined };
}

function applyReply(state: State, reply: EntryOf<"reply">): void {
  const { run } = state;
  // An interrupted reply with no text is logged only for its cost, and is no turn.
  if (reply.stop === "interrupted" && reply.blocks.length === 0) return;
  const refused = reply.stop === "refusal";
  const blocks = reply.blocks.filter((block) => block.type === "call");
  const calls = blocks.map((block) => ({ block, state: callState(state, block.id) }));
  const continued = lastRound(state)?.reply.stop !== "end" ? state.answer : "";
  state.answer = refused || calls.length > 0 ? "" : continued + replyText(reply);
  state.replies += 1;
  if (state.nested.length > 0) retireNestedCalls(state);
  // The model is never sent the early calls of a reply that was refused or interrupted, so they are lost with it.
  if (!refused && reply.stop !== "interrupted") state.early = [];
  state.lastStop = undefined;
  state.refusedBy = refused ? reply.model : undefined;
  if (refused && !state.refusingSince.has(reply.model)) state.refusingSince.set(reply.model, state.acceptedSeq);
  if (!refused) {
    state.refusingSince.delete(reply.model);
    state.acceptedSeq = reply.seq;
    state.history.push({ type: "round", seq: reply.seq, reply, calls });
    const measured = promptTokens(reply.usage);
    state.tokens =
      measured > 0 ? measured + reply.usage.output : state.tokens + textTokens(JSON.stringify(reply.blocks));
    for (const call of calls) state.tokens += partsTokens(call.state.finished?.content ?? []);
  }

  run.turns += 1;
  run.blanks = reply.stop === "end" && calls.length === 0 && state.answer.trim() === "" ? run.blanks + 1 : 0;
  if (run.sentBack && calls.length > 0) run.sentBack.idle = 0;
  run.failures = [];
  run.cuts = reply.stop === "cut" || reply.stop === "window" ? run.cuts + 1 : 0;
  run.overflow = reply.stop === "window";
  const detail = reply.detail ? `: ${reply.detail}` : ".";
  if (refused) run.ending = { reason: "refused", message: `The model refused the request${detail}` };
  if (reply.stop === "unknown")
    run.ending = { reason: "error", message: `The model stopped for an unknown reason${detail}` };
}

function applyRetry(state: State, retry: EntryOf<"retry">): void {
  const { run } = state;
  run.failures = retry.fallback ? [] : [...run.failures, retry];
  if (retry.fallback) run.fallbacks += 1;
  if (retry.fallback && run.ending?.reason === "refused") run.ending = undefined;
  if (retry.kind === "too_long") run.overflow = true;
  if (retry.kind === "thinking") state.thinkingFrom = retry.seq;
  forgetEarlyCalls(state);
}

function applyResult(state: State, result: EntryOf<"finished">): void {
  const { call, tool, arguments: args, remedy, content } = result;
  callState(state, call).finished = result;
  updateFlow(state.flow, flowOfResult(result, callState(state, call).started));
  if (!result.parent && !state.early.includes(call)) state.tokens += partsTokens(content);
  if (result.instance) state.instances.set(result.instance.id, result.instance);
  if (result.keep) {
    // A map keeps a key's first place, and the newest has to come last.
    state.kept.delete(result.keep);
    state.kept.set(result.keep, result);
  }
  // An earlier denial is forgotten once its tool is called again. A subagent's are, once another subagent ends.
  state.run.stillDenied = state.run.stillDenied.filter((denial) =>
    result.child ? !denial.call.includes("/") : denial.tool !== tool,
  );
  if (result.status === "denied") {
    const by = callState(state, call).decision?.by;
    const unasked = by === "flag" || by === "default" || undefined;
    state.run.denied.push({ call, tool, arguments: args, reason: textOf(content), remedy, unasked });
  }
  state.run.denied.push(...(result.denied ?? []));
  state.run.ending ??= result.halt;
  if (state.session?.direct) retireCalls(state, [[call, state.calls.get(call)]]);
  else if (result.parent) state.nested.push(call);
}
