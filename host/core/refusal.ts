import { textPart } from "./content.ts";
import { historyTokens } from "./history.ts";
import { type HistoryItem, lastRound, type Round, type State } from "./state.ts";

const WITHHELD = [textPart("[The call ran. Its result is left out, since the model's service declined to read it.]")];

/**
 * Where the part of the conversation begins that a refusal is put down to: what was new in the request.
 * If leaving that out has not helped, it is all since an earlier refusal of this model that another one answered.
 * Failing that, if a task was under way, it is the whole task.
 */
export function findRefused(state: State): number {
  const { history, acceptedSeq } = state;
  const triedBefore = history.some((item) => item.type === "input" && item.refusedFrom === acceptedSeq);
  const since = state.refusingSince.get(state.refusedBy ?? "") ?? acceptedSeq;
  if (triedBefore && since < acceptedSeq) return since;
  if (!triedBefore || !lastRound(state)?.calls.length) return acceptedSeq;
  const task = history.findLast((item) => item.type === "input" && item.source === "user" && item.seq < acceptedSeq);
  return task?.seq ?? acceptedSeq;
}

/** Takes the user's messages, the replies and the results from the entry `from` on out of the conversation. */
export function leaveOutRefused(state: State, from: number): void {
  const before = historyTokens(state.history);
  state.history = state.history.flatMap((item): HistoryItem | [] => {
    if (item.seq < from) return item;
    if (item.type === "round") return item.seq === from ? withoutResults(item) : [];
    return item.source === "user" || item.source === "dropped" || item.stopHook !== undefined ? [] : item;
  });
  // The model has not seen the files in those results, so it must read them again before it replaces one.
  for (const call of state.calls.values()) {
    if (call.finished?.files && call.finished.seq > from) call.finished = { ...call.finished, files: undefined };
  }
  for (const [key, result] of state.kept) if (result.seq > from) state.kept.delete(key);
  for (const [model, since] of state.refusingSince) if (since >= from) state.refusingSince.delete(model);
  state.tokens = Math.max(0, state.tokens - before + historyTokens(state.history));
}

function withoutResults(round: Round): Round {
  const calls = round.calls.map(({ block, state }) => {
    const { finished } = state;
    const ran = finished?.status === "ok" || finished?.status === "error";
    return { block, state: ran ? { ...state, finished: { ...finished, content: WITHHELD } } : state };
  });
  return { ...round, calls };
}
