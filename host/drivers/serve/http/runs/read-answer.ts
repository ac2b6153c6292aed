import { UsageError } from "../../../../base/errors.ts";
import { SessionError } from "../../../../core/log.ts";
import type { LateAnswer } from "../../../../runtime/api.ts";
import { notWaiting } from "../../../../runtime/late-answer.ts";
import type { Feed } from "../events/feed.ts";
import { onHoldIn, pendingIn } from "../summary.ts";
import type { AnswerRequest } from "../wire.ts";

/** The answer that a request gives, with the calls that it is for. It throws unless they wait as the caller saw them. */
export function readAnswer(feed: Feed, user: string, request: AnswerRequest): LateAnswer {
  const { accept, reason, content, scope, askedAt = Infinity } = request;
  if (!accept && (content || scope)) throw new UsageError('A refusal takes no "content" or "scope". Leave them out.');
  if (feed.held?.inClient) {
    throw new SessionError(
      "in_use",
      `Session ${feed.id} is asking the MCP client that began it, so your answer was not used. Answer there, or cancel the run.`,
    );
  }
  const pending = pendingIn(feed);
  if (pending.length === 0) throw notWaiting(feed.id);
  const { calls = pending.map(({ call }) => call) } = request;
  const unseen = calls.find((call) => !pending.some((each) => each.call === call && each.askedAt <= askedAt));
  if (feed.held && onHoldIn(feed).some(({ call }) => call === unseen)) {
    throw new SessionError(
      "in_use",
      `Call ${unseen} is on hold while call ${feed.held.call} has a question, so your answer was not used. Answer that one first.`,
    );
  }
  if (unseen) {
    throw new SessionError(
      "no_call",
      `Call ${unseen} does not wait on the question that you saw. Read the session again.`,
    );
  }
  return accept ? { accept, content, scope, user, calls } : { accept, reason, user, calls };
}
