import { createHash } from "node:crypto";
import { childController } from "../../../../base/abort.ts";
import { messageOf, UsageError } from "../../../../base/errors.ts";
import { stringifyJson } from "../../../../base/json.ts";
import type { Caller } from "../../../../core/entries.ts";
import { SessionError } from "../../../../core/log.ts";
import { firstTimes } from "../../../../core/once.ts";
import { newSessionId } from "../../../../core/session-id.ts";
import { hasPrompt } from "../../../../core/state.ts";
import type { ActiveRun } from "../../../../runtime/api.ts";
import { checkAnswer, hasLateAnswer, matchAnswer, storeAnswer } from "../../../../runtime/late-answer.ts";
import { isOwnSite } from "../../../../runtime/site.ts";
import { HttpError, stopping } from "../errors.ts";
import { cursorAt } from "../events/cursor.ts";
import type { Feed } from "../events/feed.ts";
import { type Reader, readerAt } from "../events/read-events.ts";
import { isUnfinished } from "../events/transcript.ts";
import type { RunOrder } from "../peers.ts";
import type { AnswerRequest, RunRequest } from "../wire.ts";
import { isInUse, retryWhileInUse } from "./in-use.ts";
import { createLauncher, type LiveOptions } from "./launcher.ts";
import { narrowFlags } from "./narrow-flags.ts";
import type { ServiceParts } from "./parts.ts";
import { readAnswer } from "./read-answer.ts";
import { followRemoteRun } from "./remote-run.ts";
import { createTurns } from "./turns.ts";

/** How long another process is given to end a run that is cancelled. */
const CANCEL_MS = 15_000;

/** Hears where the events of a request begin. The feed stays up to date only if it is held from here on. */
export type OnTaken = (feed: Feed, reader: Reader) => void;

/** What callers can do to sessions. Each resolves once the log holds the request, and no restart can lose it. */
export interface Runs {
  prompt(user: string, request: RunRequest, key: string | undefined, onTaken: OnTaken): Promise<void>;
  answer(user: string, session: string, request: AnswerRequest, onTaken: OnTaken): Promise<void>;
  cancel(user: string, session: string): Promise<void>;
  /** For a protocol that stays with its run. The run is under the same checks as any other. */
  admit(user: string, session: string | undefined, prompt: string, live: LiveOptions): Promise<ActiveRun>;
  /** Takes up the service's runs that were cut short, and that no other process holds. */
  carryOn(among?: string[]): Promise<void>;
}

export function createRuns(parts: ServiceParts): Runs {
  const { host, feeds, sessions, peers, limits, closing, warn } = parts;
  const launcher = createLauncher(parts);
  const inTurn = createTurns();
  const { workers } = peers;
  const patiently = peers.share ? retryWhileInUse : <Value>(work: () => Promise<Value>) => work();
  const isNew = firstTimes();

  /** Does one request at a time on a session. A run that has logged its stop is given the moment that it needs to end. */
  function withSession<Value>(id: string, mayBeNew: boolean, work: (feed: Feed) => Promise<Value>): Promise<Value> {
    return inTurn(id, async () => {
      if (closing.aborted) throw stopping();
      if (feeds.running(id)?.state.run.stop) await Promise.allSettled([host.sessions.find(id)?.result]);
      return (mayBeNew ? feeds : sessions).use(id, work);
    });
  }

  function orderFor({ id, state }: Feed, caller: Caller, { prompt, ...asked }: Partial<RunRequest> = {}): RunOrder {
    const flags = narrowFlags(host.config, parts.flags, state.run.flags, asked);
    const how = prompt === undefined ? { idempotent: true } : { user: caller.user, mayBeNew: true };
    return { prompt, options: { ...flags, ...how, session: id, caller, expectedSeq: state.seq } };
  }

  function checkPrompt({ id, state: { session } }: Feed, user: string, prompt: string): void {
    if (prompt.trim() === "") throw new UsageError("The prompt is empty. Say what the agent should do.");
    if (!session || session.user === user) return;
    throw new HttpError(
      403,
      "not_yours",
      `Only whoever began session ${id} can write to it. Leave out "session" to begin your own.`,
    );
  }

  function checkIdle(feed: Feed): void {
    if (!isUnfinished(feed)) return;
    throw new HttpError(409, "in_use", `Session ${feed.id} is still at work on a prompt. Cancel that first.`);
  }

  /** A session that a command ran last belongs to that command's folder, which another of the same path is not. */
  const isOursToRun = ({ request, state }: Feed) =>
    request !== undefined || (!workers && isOwnSite(host.config, state));

  function checkRoom(): void {
    if ((workers ?? launcher).count < limits.runs) return;
    throw new HttpError(
      429,
      "too_many_runs",
      `The service is at its limit of runs at once, ${limits.runs}. Try again shortly.`,
    );
  }

  /** Starts a run, and waits until `isLogged` holds or the run has ended. */
  async function start(feed: Feed, order: RunOrder, isLogged: () => boolean): Promise<void> {
    if (workers) return workers.start(order, feed);
    const run = launcher.launch(order);
    await waitDuring(run, feed, isLogged);
    if (isLogged()) return;
    await run.result;
    if (closing.aborted) throw stopping();
  }

  async function takePrompt(feed: Feed, caller: Caller & { user: string }, request: RunRequest): Promise<Reader> {
    const earlier = feed.keys.get(caller.key ?? "");
    if (earlier && earlier.body !== caller.body) {
      throw new HttpError(
        422,
        "key_reused",
        "This Idempotency-Key was used with another body. Give each request its own.",
      );
    }
    const reader = readerAt(feed, cursorAt(earlier?.seq ?? feed.state.seq));
    if (earlier) return reader;
    checkPrompt(feed, caller.user, request.prompt);
    const order = orderFor(feed, caller, request);
    checkIdle(feed);
    checkRoom();
    await start(feed, order, isTaken(feed));
    return reader;
  }

  async function takeAnswer(feed: Feed, user: string, request: AnswerRequest): Promise<Reader> {
    const { state, held } = feed;
    const answer = readAnswer(feed, user, request);
    const reader = readerAt(feed, cursorAt(state.seq));
    if (held) {
      await checkAnswer([held.question], answer);
      if (feed.held !== held) throw new SessionError("not_waiting", `Session ${feed.id} is not waiting for an answer.`);
      const { calls: _, ...given } = answer;
      await held.settle(given);
      return reader;
    }
    const questions = await matchAnswer(state, answer);
    if (!isOursToRun(feed)) {
      await storeAnswer(await host.store(), feed.id, answer);
      await feed.refresh();
      return reader;
    }
    const { options } = orderFor(feed, { user });
    checkRoom();
    const isLogged = () =>
      questions.every(
        (asked) => state.calls.get(asked.call)?.answer || state.calls.get(asked.call)?.question !== asked,
      );
    await start(feed, { options: { ...options, answer } }, isLogged);
    return reader;
  }

  /** Says whether the run has ended. If another process holds it, that is asked to end it. */
  async function callOff(feed: Feed, user: string): Promise<boolean> {
    await host.sessions.find(feed.id)?.cancel({ user });
    const { stop } = feed.state.run;
    const hasEnded = stop && stop.reason !== "waiting" && !stop.handedOver;
    if (hasEnded || !(hasPrompt(feed.state) || isUnfinished(feed))) return true;
    try {
      if (workers) await workers.callOff(feed, user);
      else if (feed.request?.isQueued) await peers.dropQueued?.(feed.id, user);
      // One that is interrupted from its start closes the open calls and logs the stop.
      else await launcher.launch(orderFor(feed, { user }), { signal: AbortSignal.abort({ user }) }).result;
      return true;
    } catch (error) {
      if (!isInUse(error)) throw error;
      await peers.cancel(feed.id, user);
      return false;
    }
  }

  async function resume(feed: Feed): Promise<void> {
    const isDue = (isUnfinished(feed) || hasLateAnswer(feed.state)) && isOursToRun(feed);
    if (!isDue || feeds.running(feed.id)) return;
    // Its prompt is not in the log yet, so a run here would go on without it.
    if (!workers && feed.request?.isQueued) {
      throw new UsageError("It waits for a worker. Start the service with --temporal, or cancel the session.");
    }
    await start(feed, orderFor(feed, {}), isTaken(feed));
  }

  const runs: Runs = {
    async prompt(user, request, given, onTaken) {
      const { workspace, file } = host.config;
      const key = given && digestOf([workspace, file, user, given]);
      const caller = { user, key, body: key && digestOf(request) };
      // A new session is named after its key, so that two processes that get one request contend for one log.
      const fresh = key?.slice(0, 20) ?? newSessionId();
      async function take(): Promise<void> {
        const known = (key && (await sessions.findKey(user, key))) || request.session;
        await withSession(known ?? fresh, !known, async (feed) =>
          onTaken(feed, await takePrompt(feed, caller, request)),
        );
      }
      await inTurn(`key ${fresh}`, () => patiently(take));
    },
    async answer(user, id, request, onTaken) {
      // It is for what waits now, and not for what may be asked while it waits its turn.
      const seen = await sessions.use(id, async (feed) => {
        const { calls } = readAnswer(feed, user, request);
        const askedAt = request.askedAt ?? Date.now();
        const run = host.sessions.find(id);
        // A question is told as it is asked, while the calls beside it may still run.
        if (run) await waitDuring(run, feed, () => feed.held !== undefined);
        return { ...request, calls, askedAt };
      });
      await patiently(() => withSession(id, false, async (feed) => onTaken(feed, await takeAnswer(feed, user, seen))));
    },
    async cancel(user, id) {
      // A request that waits for a slow hook has the session's turn.
      await sessions.use(id, () => host.sessions.find(id)?.cancel({ user }));
      const deadline = Date.now() + CANCEL_MS;
      while (!(await withSession(id, false, (feed) => callOff(feed, user)))) {
        if (Date.now() < deadline) continue;
        throw new SessionError(
          "in_use",
          `The process that runs session ${id} has not stopped it. Try again, or interrupt it there.`,
        );
      }
    },
    admit: (user, session, prompt, live) =>
      patiently(() =>
        withSession(session ?? newSessionId(), !session, async (feed) => {
          if (workers) {
            const reader = await takePrompt(feed, { user }, { prompt });
            return followRemoteRun(parts, [feed, reader], live, () => runs.cancel(user, feed.id));
          }
          checkPrompt(feed, user, prompt);
          checkRoom();
          return launcher.launch(orderFor(feed, { user }, { prompt }), live);
        }),
      ),
    async carryOn(among) {
      for (const id of among ?? (await sessions.findUnfinished())) {
        await withSession(id, false, resume).catch((error: unknown) => {
          const isOthers = isInUse(error) || (error instanceof SessionError && error.code === "no_session");
          const message = host.mask(`Session ${id} was not carried on. ${messageOf(error)}`);
          if (!isOthers && !closing.aborted && isNew(message)) warn(message);
        });
      }
    },
  };
  return runs;
}

/** Waits until something holds of the feed, or the run has ended. */
async function waitDuring(run: ActiveRun, feed: Feed, holds: () => boolean): Promise<void> {
  const ended = childController();
  void Promise.allSettled([run.result]).then(() => ended.abort());
  while (!holds() && !ended.signal.aborted) await feed.changed(ended.signal);
}

/** Gives the test of whether a run that is about to start has been logged. */
function isTaken(feed: Feed): () => boolean {
  const before = feed.request;
  return () => feed.request !== before && feed.request?.isTaken === true;
}

function digestOf(value: unknown): string {
  return createHash("sha256").update(stringifyJson(value)).digest("hex").slice(0, 32);
}
