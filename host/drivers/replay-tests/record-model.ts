import type { Delta, Failure, Model, Reply, Request } from "../../core/model.ts";
import type { Translator } from "./portable.ts";
import type { Conversation, RecordedTurn, RecordingDraft } from "./recording.ts";
import { follows, type Outline, outlineAt, outlineOf, sameSettings, sharedMessages } from "./requests.ts";

export function recordModel(model: Model, heard: RecordingDraft, translator: Translator, sent: Set<string>): Model {
  const { id, priced } = model;
  return {
    id,
    priced,
    async window() {
      const window = await model.window();
      heard.models[id] = { window, priced };
      return window;
    },
    async reply(request, listen, signal) {
      const turn = addTurn(heard.conversations, request, outlineOf(id, request, translator));
      // A summary is made from results that no request need have held.
      const results = request.messages.flatMap((message) => (message.role === "user" ? message.results : []));
      for (const { id } of request.purpose === "summary" ? askedBy(heard) : results) sent.add(id);
      let streamed = 0;
      const overhear = (delta: Delta) => {
        if (delta.type === "call") streamed += 1;
        listen(delta);
      };
      const outcome = await model.reply(request, overhear, signal);
      Object.assign(turn, stored(outcome, streamed));
      return outcome;
    },
  };
}

/** Every call that a reply has made. */
export function askedBy({ conversations }: RecordingDraft): { id: string; name: string; input: string }[] {
  const blocks = conversations.flatMap(({ turns }) => turns.flatMap(({ reply }) => reply?.blocks ?? []));
  return blocks.filter((block) => block.type === "call");
}

/** Files a request under the conversation that it extends, or else under a new one. */
function addTurn(conversations: Conversation[], request: Request, outline: Outline): RecordedTurn {
  const { sent, ...settings } = outline;
  const extended = conversations.find((conversation) => {
    const last = conversation.turns.at(-1);
    const known = outlineAt(conversation, Infinity);
    const goesOn = last?.failure !== undefined || (last?.reply !== undefined && follows(request, last));
    return goesOn && sameSettings(known, outline) && sharedMessages(known, outline) === known.sent.length;
  });
  const turn = { sent: sent.slice(extended ? outlineAt(extended, Infinity).sent.length : 0) };
  if (extended) extended.turns.push(turn);
  else conversations.push({ ...settings, turns: [turn] });
  return turn;
}

/** A provider's extras, such as signatures, mean nothing to a replay. */
function stored(outcome: Reply | Failure, streamed: number): Omit<RecordedTurn, "sent"> {
  if (outcome.type === "failure") {
    const { type: _, ...failure } = outcome;
    return { failure };
  }
  const { stop, detail, usage, cost } = outcome;
  const blocks = outcome.blocks.map((block) => ({ ...block, extra: undefined }));
  return { reply: { blocks, stop, detail, streamed: stop === "end" ? undefined : streamed, usage, cost } };
}
