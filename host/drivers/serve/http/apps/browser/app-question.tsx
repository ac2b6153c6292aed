import { useState } from "preact/hooks";
import type { JsonObject } from "../../../../../base/json.ts";
import { QuestionCard, type Reply } from "../../page/browser/questions/question-card.tsx";
import { useSettled } from "../../page/browser/questions/use-settled.ts";
import { Exact } from "../../page/browser/text/exact.tsx";
import type { AppQuestion } from "../wire.ts";

export interface OpenQuestion {
  question: AppQuestion;
  answer(answer: JsonObject): void;
}

export function AppQuestionCard({ question: { id, pending, rule }, answer }: OpenQuestion) {
  // An app chooses when a question appears, and could put it under a click that was meant for one of its own buttons.
  const isSettled = useSettled(id);
  const [isKept, setKept] = useState(false);
  const send = async (reply: Reply) => answer(reply.accept && isKept ? { ...reply, scope: "session" } : reply);
  return (
    <QuestionCard id={id} pending={pending} isSettled={isSettled} answer={send}>
      <p class="facts">The app below made this call, and not the model.</p>
      {rule && (
        <label>
          <input type="checkbox" onChange={(event) => setKept(event.currentTarget.checked)} /> Allow this app{" "}
          <code>
            <Exact text={rule} />
          </code>{" "}
          from here on
        </label>
      )}
    </QuestionCard>
  );
}
