import type { ComponentChildren } from "preact";
import type { JsonObject } from "../../../../../../base/json.ts";
import { readFields } from "../../../../../form-fields.ts";
import type { Pending } from "../../../wire.ts";
import { Alert } from "../parts.tsx";
import { Exact } from "../text/exact.tsx";
import { Prose } from "../text/markdown.tsx";
import { OutsideLink } from "../text/outside-link.tsx";
import { useAction } from "../use-action.ts";
import { useDraft } from "../use-draft.ts";
import { FormField, readForm } from "./form.tsx";
import { CallPreview } from "./preview.tsx";

const ACCEPT_LABELS = { approval: "Approve", form: "Send answer", url: "I have done this" };

export type Reply = { accept: true; content?: JsonObject } | { accept: false; reason?: string };

interface Props {
  /** It tells this question from those of all sessions. */
  id: string;
  pending: Pending;
  /** Whether it has been in its place for long enough that a click can be meant for it. */
  isSettled: boolean;
  answer(reply: Reply): Promise<void>;
  /** Where the question comes from. */
  children?: ComponentChildren;
}

export function QuestionCard({ id, pending, isSettled, answer, children }: Props) {
  const { question, preview, outdated, inClient, onHold } = pending;
  const { perform, isBusy, error } = useAction();
  const reason = useDraft(`reason ${id}`);
  const fields = question.kind === "form" && !inClient ? readFields(question.schema) : undefined;
  const isLocked = isBusy || !isSettled || onHold === true;

  function send(event: Event, reply: Reply): void {
    event.preventDefault();
    if (!isLocked) void perform(() => answer(reply).then(() => reason.set("")));
  }

  return (
    <article class="question card stack" aria-labelledby={`${id}/title`}>
      <header>
        <h3 id={`${id}/title`}>
          <code>
            <Exact text={question.kind === "approval" ? question.tool : question.server} />
          </code>
          {question.kind === "approval" ? " needs approval" : " has a question"}
        </h3>
        {children}
      </header>
      {outdated && (
        <p class="notice warn">
          The file has changed since this was asked, so this change will not go in. If you approve, the model is told to
          read the file again.
        </p>
      )}
      {preview && <CallPreview {...preview} />}
      <form
        id={`${id}/accept`}
        class="stack"
        onSubmit={(event) =>
          send(event, { accept: true, content: fields && readForm(fields, new FormData(event.currentTarget)) })
        }
      >
        {question.kind === "approval" ? (
          <small>
            <Exact text={question.reason} />
          </small>
        ) : (
          <Prose text={question.message} />
        )}
        {question.kind === "url" && (
          <OutsideLink href={question.url}>
            <Exact text={URL.parse(question.url)?.href ?? question.url} />
          </OutsideLink>
        )}
        {fields?.map((field) => (
          <FormField key={field.name} field={field} />
        ))}
      </form>
      <Alert text={error} />
      {onHold && (
        <p class="aside">Another call of this reply is under way. You can answer this one when it has ended.</p>
      )}
      {inClient ? (
        <p class="notice">This is asked in the MCP client that began the run, and can be answered only there.</p>
      ) : (
        <div class="actions">
          <button type="submit" form={`${id}/accept`} class="primary" aria-disabled={isLocked}>
            {ACCEPT_LABELS[question.kind]}
          </button>
          <form
            class="refusal"
            onSubmit={(event) => send(event, { accept: false, reason: reason.text.trim() || undefined })}
          >
            <input
              aria-label="Reason for refusing"
              placeholder="Reason for refusing"
              value={reason.text}
              onInput={(event) => reason.set(event.currentTarget.value)}
            />
            <button type="submit" aria-disabled={isLocked}>
              Refuse
            </button>
          </form>
        </div>
      )}
    </article>
  );
}
