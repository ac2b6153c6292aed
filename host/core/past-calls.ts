import type { CallState, State } from "./state.ts";

/**
 * Keeps only a few facts of calls that are over and that the model is not sent whole, so that memory does not grow
 * with the log. Their results are read from the log when they are asked for.
 */
export function retireCalls(state: State, calls: Iterable<[string, CallState | undefined]>): void {
  for (const [id, call] of calls) {
    if (!call?.finished) continue;
    const { seq, files, masked } = call.finished;
    state.calls.delete(id);
    state.past.results.set(id, seq);
    state.past.masked ||= masked === true;
    if (isScriptsRead(call)) continue;
    for (const [path, version] of Object.entries(files ?? {})) {
      if (seq > (state.past.files.get(path)?.seq ?? -1)) state.past.files.set(path, { seq, version });
    }
  }
  // In V8 a map's outgrown tables keep their entries, and each links to the next. Once one of them is in the old
  // generation, every later result stays until a full collection. A new map ends that chain.
  state.calls = new Map(state.calls);
}

/** After a compaction: all but the calls of the rounds from `upTo` on, and of the last one. */
export function retireCompactedCalls(state: State, upTo: number): void {
  const rounds = state.history.filter((item) => item.type === "round");
  const recent = rounds.filter((round, index) => round.seq >= upTo || index === rounds.length - 1);
  // The calls of a lost reply are left for the next run to forget.
  const kept = new Set([...state.early, ...recent.flatMap((round) => round.calls.map(({ block }) => block.id))]);
  const old = [...state.calls].filter(([id, call]) => !kept.has(id) && !call.finished?.parent);
  retireCalls(state, old);
}

/** At a reply: the calls that earlier replies' scripts made. */
export function retireNestedCalls(state: State): void {
  const early = new Set(state.early);
  const over = state.nested.filter((id) => !early.has(id));
  state.nested = state.nested.filter((id) => early.has(id));
  retireCalls(
    state,
    over.map((id) => [id, state.calls.get(id)]),
  );
}

/** Only the script itself has seen what such a call read, since it need not pass that on to the model. */
export function isScriptsRead(call: CallState | undefined): boolean {
  return call?.started?.readOnly === true && call.started.parent !== undefined;
}
