import type { ContentBlock, SessionUpdate } from "@agentclientprotocol/sdk";
import type { Config } from "../../../../config/types.ts";
import { type Part, textOf } from "../../../core/content.ts";
import { loadOriginals } from "../../../core/files.ts";
import type { Store } from "../../../core/log.ts";
import { replayLog } from "../../../core/to-events.ts";
import { isUserMessage } from "../../../core/user-messages.ts";
import { createTranslator } from "./updates.ts";

/** A stored session, as the updates that an editor would have had of it. */
export async function* replay(store: Store, id: string, config: Config): AsyncGenerator<SessionUpdate> {
  const translate = createTranslator(config);
  const log = await store.view(id);
  try {
    for await (const { entry, events } of replayLog(log.entries())) {
      if (isUserMessage(entry)) {
        for (const part of await loadOriginals(entry.parts, log))
          yield { sessionUpdate: "user_message_chunk", content: blockOf(part) };
      }
      // An old question is not asked again, and its file has moved on since.
      if (entry.type !== "question") yield* events.flatMap(translate);
    }
  } finally {
    await log.close();
  }
}

function blockOf(part: Part): ContentBlock {
  if (part.type === "image") return { type: "image", mimeType: part.mediaType, data: part.data };
  return { type: "text", text: textOf([part]) };
}
