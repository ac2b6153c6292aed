import type { ComponentChildren } from "preact";
import { usePage } from "./context.ts";
import { Alert } from "./parts.tsx";
import { sessionLink } from "./route.ts";
import { useAction } from "./use-action.ts";
import type { Draft } from "./use-draft.ts";

interface Props {
  draft: Draft;
  /** Without one, a prompt starts a new session. */
  session?: string;
  /** Why nothing can be sent at the moment. */
  hindrance?: string;
  /** More buttons. */
  children?: ComponentChildren;
}

export function PromptBox({ draft, session, hindrance, children }: Props) {
  const { client, refresh } = usePage();
  const { perform, isBusy, error } = useAction();
  const canSend = !hindrance && draft.text.trim() !== "";

  async function send(): Promise<void> {
    const { hash } = location;
    const body = { prompt: draft.text, session };
    const run = await client.post<{ session: string }>("v1/runs", body, { "idempotency-key": draft.id });
    draft.remove(draft.text);
    refresh();
    if (location.hash === hash) location.hash = sessionLink(run.session);
  }

  function submit(event: Event): void {
    event.preventDefault();
    if (canSend) void perform(send);
  }

  return (
    <form class="prompt-box card" onSubmit={submit}>
      <textarea
        aria-label={session ? "Reply" : "Prompt"}
        placeholder={session ? "Reply to the agent" : "What should the agent do?"}
        rows={session ? 1 : 3}
        value={draft.text}
        onInput={(event) => draft.set(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit(event);
        }}
      />
      <Alert text={error && `${error} Your text is kept.`} />
      <div class="actions">
        <small>{hindrance ?? <span class="keys">Ctrl+Enter or ⌘+Enter sends</span>}</small>
        {children}
        <button type="submit" class="primary" aria-disabled={isBusy || !canSend}>
          {session ? "Send" : "Start run"}
        </button>
      </div>
    </form>
  );
}
