import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { stringifyJson } from "../../../../../../base/json.ts";
import type { Pending, Summary } from "../../../wire.ts";
import { RequestError, sessionPath } from "../client/client.ts";
import { usePage } from "../context.ts";
import { Time } from "../parts.tsx";
import { sessionLink } from "../route.ts";
import { describeQuestion } from "../session/describe.ts";
import { Exact } from "../text/exact.tsx";
import { useKeptFocus } from "../use-kept-focus.ts";
import { QuestionCard, type Reply } from "./question-card.tsx";
import { useSettled } from "./use-settled.ts";

const TAKEN = "Someone else has answered first, or the question was withdrawn.";

interface Waiting {
  id: string;
  session: Summary;
  pending: Pending;
}

interface Props {
  /** The newest first. */
  sessions: Summary[];
  /** Each card names its session. */
  isOverview?: boolean;
  /** More sessions wait than are listed. */
  hasOlder?: boolean;
}

const waitsSince = ({ pending }: Summary) => Math.min(...pending.map(({ askedAt }) => askedAt));

/** What these sessions wait for, the longest wait first. A session's calls stay in the order in which they would run. */
export function Questions({ sessions, isOverview, hasOlder }: Props) {
  const { client, refresh, announce } = usePage();
  const waiting = sessions
    .filter(({ pending }) => pending.length > 0)
    .sort((a, b) => waitsSince(a) - waitsSince(b))
    .flatMap((session) =>
      session.pending.map((pending) => ({ id: `${session.id}/${pending.call}/${pending.askedAt}`, session, pending })),
    );
  const [outcome, setOutcome] = useState<{ about: Waiting; text: string; tone: "ok" | "warn" }>();
  const isSettled = useSettled(stringifyJson([outcome?.text, waiting.map(({ pending }) => pending)]));
  const region = useRef<HTMLDivElement>(null);
  useKeptFocus(region);

  function conclude(about: Waiting, text: string, tone: "ok" | "warn"): void {
    // A session's own view tells of an answer in the conversation.
    setOutcome(isOverview || tone === "warn" ? { about, text, tone } : undefined);
    announce(text);
  }

  /** The sessions whose questions are about to go because of an answer from this page. */
  const answeredHere = useRef(new Set<string>());
  const shown = useRef(waiting);
  useLayoutEffect(() => {
    const gone = shown.current.filter(({ id }) => !waiting.some((still) => still.id === id));
    const listedFrom = (hasOlder && sessions.at(-1)?.createdAt) || 0;
    const isAskedAnew = ({ session, pending }: Waiting) =>
      waiting.some((one) => one.session.id === session.id && one.pending.call === pending.call);
    // One that was on hold has gone because of the answer before it.
    const taken = gone
      .filter(({ session, pending }) => !answeredHere.current.has(session.id) && !pending.onHold)
      .findLast((one) => one.session.createdAt >= listedFrom && !isAskedAnew(one));
    for (const { session } of gone) answeredHere.current.delete(session.id);
    shown.current = waiting;
    if (taken && isOverview) conclude(taken, TAKEN, "warn");
    // A restart withdraws a client's question, and then asks it here.
    else if (outcome?.text === TAKEN && isAskedAnew(outcome.about)) setOutcome(undefined);
  });

  async function answer(about: Waiting, reply: Reply): Promise<void> {
    const { call, askedAt, question } = about.pending;
    answeredHere.current.add(about.session.id);
    try {
      await client.post(`${sessionPath(about.session.id)}/answer`, { ...reply, calls: [call], askedAt });
      const accepted = question.kind === "approval" ? "You approved it." : "Your answer was sent.";
      conclude(about, reply.accept ? accepted : "You refused it.", "ok");
    } catch (error) {
      if (!(error instanceof RequestError && (error.code === "not_waiting" || error.code === "no_call"))) {
        answeredHere.current.delete(about.session.id);
        throw error;
      }
      conclude(about, `${TAKEN} Your answer was not used.`, "warn");
    } finally {
      refresh();
    }
  }

  return (
    <div ref={region} class="questions stack" tabIndex={-1}>
      {outcome && (
        <p class={`notice ${outcome.tone}`}>
          <code>
            <Exact text={describeQuestion(outcome.about.pending.question)} />
          </code>{" "}
          {outcome.text} {isOverview && <a href={sessionLink(outcome.about.session.id)}>Open the session</a>}
        </p>
      )}
      {waiting.map((one) => (
        // A call is asked anew if one beside it changes its file, and what was typed for it must outlast that.
        <QuestionCard
          key={one.id}
          id={`${one.session.id}/${one.pending.call}`}
          pending={one.pending}
          isSettled={isSettled}
          answer={(reply) => answer(one, reply)}
        >
          {isOverview && <Origin {...one} />}
        </QuestionCard>
      ))}
      {isOverview && waiting.length === 0 && <p class="empty">Nothing waits for an answer.</p>}
    </div>
  );
}

function Origin({ session: { id, title, user }, pending }: Waiting) {
  return (
    <p class="facts">
      <a href={sessionLink(id)}>
        <Exact text={title || id} />
      </a>
      {user && <span>{user}</span>}
      <Time at={pending.askedAt} />
    </p>
  );
}
