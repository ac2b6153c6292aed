import { streamEntries } from "../../../adapters/store/sessions.ts";
import { count } from "../../../base/units.ts";
import { textOf } from "../../../core/content.ts";
import type { Flags } from "../../../core/entries.ts";
import { emptyState } from "../../../core/state.ts";
import { replayLog } from "../../../core/to-events.ts";
import { isUserMessage, userMessages } from "../../../core/user-messages.ts";
import type { Chat } from "../state.ts";
import { notice, userMessage } from "./blocks.ts";

const REPLAYED_MESSAGES = 10;

/** A blanket yes is never kept. */
const KEPT_FLAGS = ["model", "agent", "readOnly", "mode"] as const;

/** What the user has chosen still wins, but not what an earlier session brought. */
function takeFlags(chat: Chat, stored: Flags): void {
  const { flags, resumedFlags } = chat;
  const open = KEPT_FLAGS.filter((name) => flags[name] === undefined || flags[name] === resumedFlags[name]);
  chat.resumedFlags = Object.fromEntries(open.map((name) => [name, stored[name]]));
  chat.flags = { ...flags, ...chat.resumedFlags };
}

/** Makes a stored session the chat's own, and shows how it ended. */
export async function replay(chat: Chat, id: string): Promise<void> {
  const store = await chat.host.store();
  const state = emptyState();
  const { transcript, print } = chat;
  const messages = await userMessages(streamEntries(store, id));
  const earlier = Math.max(0, messages.length - REPLAYED_MESSAGES);
  const from = messages[earlier]?.seq ?? 0;
  const left = earlier > 0 ? ` Not shown: ${count(earlier, "earlier message")}.` : "";
  print(notice("done", `Resumed session ${id}.${left}`));
  for await (const { entry, events } of replayLog(streamEntries(store, id), state)) {
    if (entry.seq < from) continue;
    if (isUserMessage(entry)) print(userMessage(textOf(entry.parts.slice(0, 1))));
    for (const event of events) transcript.tell(event);
  }
  transcript.close();
  chat.state = state;
  takeFlags(chat, state.run.flags);
  if (messages.length > 0 && state.run.stop?.reason !== "completed")
    print(notice("warning", "The work on your last message did not finish. /continue carries it on."));
}
