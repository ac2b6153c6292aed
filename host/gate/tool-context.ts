import { maskValue } from "../base/secrets.ts";
import { textOf } from "../core/content.ts";
import { declinedIn } from "../core/declined.ts";
import { wholeMessage } from "../core/long-messages.ts";
import type { CallContext, ToolResult } from "../core/tool.ts";
import { findAnswer } from "./ask.ts";
import type { Call, CallScope } from "./call-scope.ts";
import { recordResult } from "./finish.ts";
import { resolveCall } from "./resolve.ts";
import { createSchedule, settleAll } from "./schedule.ts";
import { notStarted } from "./unfinished-calls.ts";

/** The gate, for a call that cannot wait and so always has a result. */
export type NestedGate = (scope: CallScope, call: Call) => Promise<ToolResult>;

/** A running tool's context. `close` waits for the calls that it made, and drops those that have not begun. */
export function openCallContext(
  scope: CallScope,
  { id, name: own }: Pick<Call, "id" | "name">,
  gate: NestedGate,
  onUnasked: () => void,
): CallContext & { close(): Promise<void> } {
  const { session, signal, journal, emit, mask, resultTokens } = scope;
  const schedule = createSchedule();
  const nested: Promise<void>[] = [];
  let closed = false;
  return {
    session,
    id,
    resultTokens,
    signal,
    task: journal.state.calls.get(id)?.task?.id,
    async keepTask(task) {
      if (!closed) await journal.record({ type: "task", call: id, id: task });
    },
    progress(update) {
      if (!closed) emit({ type: "progress", call: id, ...maskValue(update, mask) });
    },
    async ask(given) {
      // It is not logged as a question: the call is still running, and a crash must count it as such.
      const question = maskValue(given, mask);
      emit({ type: "question", call: id, question });
      const found = await findAnswer(scope, id, question);
      if (found.kind !== "answered") return { accept: false };
      if (found.by === "default") onUnasked();
      const { user, ...answer } = found.answer;
      const isKept = user || declinedIn(found)?.reason;
      if (isKept && !closed) await journal.record({ type: "answer", call: id, answer, by: found.by, user, live: true });
      return answer;
    },
    call(name, args) {
      const resolved = { ...resolveCall(scope, `${id}.${nested.length + 1}`, name, args), parent: id };
      // Each script has a thread and limits of its own, so one that started others would have no limit at all.
      const call: Call =
        resolved.name === own ? { ...resolved, tool: undefined, fault: `${own} cannot call itself.` } : resolved;
      const result = schedule(call.readOnly, () =>
        closed ? recordResult(scope, notStarted(call, "its caller had ended")) : gate(scope, call),
      );
      // The result itself is not kept here, so that it can be garbage-collected while the script runs.
      const settled = result.then(() => {});
      settled.catch(() => {}); // `close` throws it.
      nested.push(settled);
      return result;
    },
    async result(call) {
      const seq = journal.state.past.results.get(call);
      const entry = seq === undefined ? journal.state.calls.get(call)?.finished : await journal.log.entry(seq);
      const finished = entry?.type === "finished" ? entry : undefined;
      if (finished?.wholeBytes !== undefined) return journal.log.getResult(call);
      return finished ? textOf(finished.content) : wholeMessage(journal.state.history, call);
    },
    close() {
      closed = true;
      return settleAll(nested);
    },
  };
}
