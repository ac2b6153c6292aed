import { useMemo, useRef } from "preact/hooks";
import { count } from "../../../../../../base/units.ts";
import { formatCost } from "../../../../../describe.ts";
import type { Summary } from "../../../wire.ts";
import { sessionPath } from "../client/client.ts";
import { usePage } from "../context.ts";
import { Alert, Badge, Heading, Time } from "../parts.tsx";
import { PromptBox } from "../prompt-box.tsx";
import { Questions } from "../questions/questions.tsx";
import { reportLink } from "../route.ts";
import { Exact } from "../text/exact.tsx";
import { useAction } from "../use-action.ts";
import { useDraft } from "../use-draft.ts";
import { useKeptFocus } from "../use-kept-focus.ts";
import type { CallContext } from "./call.tsx";
import { Transcript } from "./transcript.tsx";
import { useSession } from "./use-session.ts";
import { useStickToEnd } from "./use-stick-to-end.ts";

const HINDRANCES: Record<string, string> = {
  running: "You can reply when the run stops.",
  waiting: "Answer the question first.",
};

export function SessionView({ session, listed }: { session: string; listed: Summary | undefined }) {
  const { client, user, refresh } = usePage();
  const { summary, conversation, error } = useSession(session, listed);
  const draft = useDraft(`reply ${session}`);
  const cancelling = useAction();
  const cancel = () => client.post(`${sessionPath(session)}/cancel`, {}).finally(refresh);
  const status = summary?.status;
  const openStatus = status === "running" || status === "waiting" ? status : "unfinished";
  const context = useMemo<CallContext>(() => ({ session, openStatus, propose: draft.append }), [session, openStatus]);
  const main = useRef<HTMLElement>(null);
  useKeptFocus(main, "textarea");
  useStickToEnd(conversation, status, summary?.pending.length);

  const cancelButton = openStatus !== "unfinished" && (
    <button type="button" aria-disabled={cancelling.isBusy} onClick={() => cancelling.perform(cancel)}>
      Cancel run
    </button>
  );

  return (
    <main ref={main} tabIndex={-1} class="view session">
      <header>
        <a class="back" href="#/">
          ← All sessions
        </a>
        <Heading>
          <Exact text={summary?.title || `Session ${session}`} />
        </Heading>
        {summary && <Facts summary={summary} />}
      </header>
      <Transcript items={conversation.items} context={context} />
      {status === "running" && !summary?.direct && <p class="working aside">{conversation.loading ?? "Working…"}</p>}
      {summary?.direct && (
        <p class="aside">These are an MCP client's tool calls. There is no run to reply to or cancel.</p>
      )}
      {summary && <Questions sessions={[summary]} />}
      <Alert text={error ?? cancelling.error} />
      {summary && !summary.direct && (
        <footer class={status === "waiting" ? "in-line" : undefined}>
          {summary.user === user ? (
            <PromptBox draft={draft} session={session} hindrance={HINDRANCES[summary.status]}>
              {cancelButton}
            </PromptBox>
          ) : (
            <div class="actions">
              <small>Only {summary.user ?? "whoever began this session"} can reply here.</small>
              {cancelButton}
            </div>
          )}
        </footer>
      )}
    </main>
  );
}

function Facts({ summary: { id, status, user, turns, cost, createdAt } }: { summary: Summary }) {
  return (
    <p class="facts">
      <Badge status={status} />
      {user && <span>{user}</span>}
      <Time at={createdAt} />
      <span>{count(turns, "turn")}</span>
      <span>{formatCost(cost)}</span>
      <a class="report" href={reportLink(id)} target="_blank" rel="noopener">
        Report
      </a>
    </p>
  );
}
