import { streamEntries } from "../../../adapters/store/sessions.ts";
import { count } from "../../../base/units.ts";
import { textOf } from "../../../core/content.ts";
import { emptyState } from "../../../core/state.ts";
import { replayLog } from "../../../core/to-events.ts";
import { isUserMessage, userMessages } from "../../../core/user-messages.ts";
import type { Chat } from "../state.ts";
import { notice, userMessage } from "./blocks.ts";

const REPLAYED_MESSAGES = 10;

/** Makes a stored session the chat's own, and shows how it ended. */
export async function replay(chat: Chat, id: string): Promise<void> {
  const store = await chat.host.store();
  const state = emptyState();
  const { transcript, print } = chat;
  const messages = await userMessages(streamEntries(store, id));
  const earlier = Math.max(0, messages.length - REPLAYED_MESSAGES);
  const from = messages[earlier]?.seq ?? 0;
  const left = earlier > 0 ? ` Its first ${count(earlier, "message")} are not shown.` : "";
  print(notice("done", `Resumed session ${id}.${left}`));
  for await (const { entry, events } of replayLog(streamEntries(store, id), state)) {
    if (entry.seq < from) continue;
    if (isUserMessage(entry)) print(userMessage(textOf(entry.parts.slice(0, 1))));
    for (const event of events) transcript.tell(event);
  }
  transcript.close();
  chat.state = state;
  // What the command line gives still wins, and a blanket yes is never kept.
  const { model, agent, readOnly, mode } = state.run.flags;
  const { flags } = chat;
  chat.flags = {
    ...flags,
    model: flags.model ?? model,
    agent: flags.agent ?? agent,
    readOnly: flags.readOnly ?? readOnly,
    mode: flags.mode ?? mode,
  };
  if (state.run.stop?.reason !== "completed")
    print(notice("warning", "The work on your last message did not finish. /continue carries it on."));
}
