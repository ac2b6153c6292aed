import { createHash } from "node:crypto";
import { UsageError } from "../../../../base/errors.ts";
import { stringifyJson } from "../../../../base/json.ts";
import { createQueues } from "../../../../base/queue.ts";
import type { Caller } from "../../../../core/entries.ts";
import { newSessionId } from "../../../../core/session-id.ts";
import type { ActiveRun } from "../../../../runtime/api.ts";
import { HttpError } from "../errors.ts";
import { cursorAt } from "../events/cursor.ts";
import type { Feed } from "../events/feed.ts";
import { type Reader, readerAt } from "../events/read-events.ts";
import { isUnfinished } from "../events/transcript.ts";
import type { RunRequest } from "../wire.ts";
import type { Cancel } from "./cancel.ts";
import type { LiveOptions } from "./launcher.ts";
import type { ServiceParts } from "./parts.ts";
import { followRemoteRun } from "./remote-run.ts";
import { isTaken, type OnTaken, type Starter } from "./starter.ts";

export interface Prompts {
  prompt(user: string, request: RunRequest, key: string | undefined, onTaken: OnTaken): Promise<void>;
  /** For a protocol that stays with its run. The run is under the same checks as any other. */
  admit(user: string, session: string | undefined, prompt: string, live: LiveOptions): Promise<ActiveRun>;
}

export function createPrompts(parts: ServiceParts, starter: Starter, cancel: Cancel): Prompts {
  const { host, feeds, peers } = parts;
  const { launch, retryInUse, withSession, orderFor, checkRoom, start } = starter;
  const inTurn = createQueues();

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
    if (earlier) return { ...reader, isRepeat: true };
    checkPrompt(feed, caller.user, request.prompt);
    const order = orderFor(feed, caller, request);
    checkIdle(feed);
    checkRoom();
    await start(feed, order, isTaken(feed));
    return reader;
  }

  return {
    async prompt(user, request, given, onTaken) {
      const { workspace, file } = host.config;
      const key = given && digestOf([workspace, file, user, given]);
      const caller = { user, key, body: key && digestOf(request) };
      // A new session is named after its key, so that two processes that get one request contend for one log.
      const fresh = key?.slice(0, 20) ?? newSessionId();
      async function take(): Promise<void> {
        const hasBegunOne = key && request.session && (await feeds.use(fresh, ({ keys }) => keys.has(key)));
        const known = hasBegunOne ? fresh : request.session;
        await withSession(known ?? fresh, !known, async (feed) =>
          onTaken(feed, await takePrompt(feed, caller, request)),
        );
      }
      await inTurn(fresh, () => retryInUse(take));
    },
    admit: (user, session, prompt, live) =>
      retryInUse(() =>
        withSession(session ?? newSessionId(), !session, async (feed) => {
          if (peers.workers) {
            const reader = await takePrompt(feed, { user }, { prompt });
            return followRemoteRun(parts, [feed, reader], live, () => cancel(user, feed.id));
          }
          checkPrompt(feed, user, prompt);
          checkRoom();
          return launch(orderFor(feed, { user }, { prompt }), live);
        }),
      ),
  };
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

function digestOf(value: unknown): string {
  return createHash("sha256").update(stringifyJson(value)).digest("hex").slice(0, 32);
}
