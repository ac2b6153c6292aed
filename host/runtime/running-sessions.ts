import { childController, unlessAborted } from "../base/abort.ts";
import type { Event, RunResult } from "../core/events.ts";
import { SessionError } from "../core/log.ts";
import type { Asker } from "../core/question.ts";
import { newSessionId } from "../core/session-id.ts";
import type { State } from "../core/state.ts";
import { waitingCall } from "../core/to-events.ts";
import { createEventQueue } from "../loop/event-queue.ts";
import { announceQuestions, newlyWaiting } from "./announce-questions.ts";
import type { ActiveRun, HostRunOptions, Prompt, Sessions } from "./api.ts";
import type { SessionOptions } from "./create-run.ts";
import { performRun } from "./run.ts";
import type { Runtime } from "./runtime.ts";

export function createSessions(runtime: Runtime): Sessions {
  const active = new Map<string, ActiveRun>();
  let isDrained = false;

  function start(prompt: Prompt, options: HostRunOptions = {}): ActiveRun {
    const { session = newSessionId(), mayBeNew = !options.session, ask, onEvent } = options;
    const earlier = active.get(session);
    if (isDrained) throw new SessionError("closed", "This agent is closed. Make another with createAgent.");
    if (earlier?.signal.aborted === false) {
      throw new SessionError("in_use", `Session ${session} is still at work on a prompt. Cancel that first.`);
    }
    const controller = childController(options.signal);
    const { signal } = controller;
    const faults: unknown[] = [];
    let seen: State | undefined;

    /** A listener that throws interrupts the run. Once interrupted, the run waits for no listener: one may be waiting for it. */
    async function deliver(event: Event, state: State): Promise<void> {
      seen = state;
      const heard = (async () => onEvent?.(event, state))().catch((error: unknown) => {
        faults.push(error);
        controller.abort();
      });
      if (!signal.aborted) await unlessAborted(heard, signal);
    }

    const askAndMark: Asker = async (question, context) => {
      run.isAsking = true;
      const answer = ask?.(question, { ...context, session }).finally(() => (run.isAsking = false));
      if (answer && options.asksAnyone) {
        announce((state) => [waitingCall(state, context.call, question)]).catch((error: unknown) => faults.push(error));
      }
      return answer;
    };

    async function announce(pendingIn: (state: State) => RunResult["pending"]): Promise<void> {
      if (!seen) return;
      for (const warning of await announceQuestions(runtime, session, seen, pendingIn(seen)))
        await onEvent?.(warning, seen);
    }

    async function perform() {
      await Promise.allSettled([earlier?.result]);
      const own = { session, mayBeNew, signal, ask: ask && askAndMark, onEvent: deliver };
      const result = await performApart(runtime, prompt, { ...options, ...own }).finally(() => {
        controller.release();
        if (active.get(session) === run) active.delete(session);
      });
      // The session is free by now, so whoever the hook tells can answer at once.
      if (result.stop === "waiting") await announce((state) => newlyWaiting(state, result));
      if (faults.length > 0) throw faults[0];
      return result;
    }

    async function cancel(reason?: unknown): Promise<void> {
      controller.abort(reason);
      await Promise.allSettled([run.result]);
    }

    const run: ActiveRun = { session, signal, isAsking: false, result: perform(), cancel };
    active.set(session, run);
    return run;
  }

  return {
    start,
    find: (session) => active.get(session),
    answer: (session, answer, options) => start(undefined, { ...options, session, answer }),
    cancel: async (session) => active.get(session)?.cancel(),
    async release(session) {
      await active.get(session)?.cancel();
      runtime.isolation?.release(session);
    },
    async drain(reason) {
      isDrained = true;
      await Promise.all([...active.values()].map((run) => run.cancel(reason)));
    },
  };
}

/** Runs on the session's own view of the servers, which its subagents get with the runtime. */
async function performApart(runtime: Runtime, prompt: Prompt, options: SessionOptions): Promise<RunResult> {
  if (!runtime.isolation) return performRun(runtime, prompt, options);
  const { servers, end } = runtime.isolation.open(options.session, options);
  const own: Runtime = Object.create(runtime, { pool: { value: { ...runtime.pool, servers } } });
  let result: RunResult | undefined;
  try {
    result = await performRun(own, prompt, options);
    return result;
  } finally {
    end(result?.stop === "completed");
  }
}

/** A run as events, of which the last is the result. It goes no faster than its reader, and leaving early interrupts it. */
export async function* streamRun(sessions: Sessions, prompt: Prompt, options?: HostRunOptions): AsyncGenerator<Event> {
  const unread = createEventQueue<{ event: Event; markRead(): void }>();
  const onEvent = (event: Event) => new Promise<void>((markRead) => unread.emit({ event, markRead }));
  const run = sessions.start(prompt, { ...options, onEvent });
  try {
    for await (const { event, markRead } of unread.during(run.result)) {
      yield event;
      markRead();
    }
  } finally {
    await run.cancel();
    await run.result;
  }
  yield await run.result;
}
