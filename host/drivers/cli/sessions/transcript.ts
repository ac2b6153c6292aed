import { oneLine } from "../../../base/clip.ts";
import { textOf } from "../../../core/content.ts";
import type { Entry } from "../../../core/entries.ts";
import { replyText } from "../../../core/history.ts";
import { compactionEvent } from "../../../core/to-events.ts";
import { describeCall, describeCompaction } from "../../describe.ts";

/** What a person reads of an entry, if anything. `asked` gathers the open questions by call, so that an answer can name its own. */
export function transcribe(entry: Entry, asked: Map<string, string>): string | undefined {
  switch (entry.type) {
    case "session":
      return `Session ${entry.id}, begun ${new Date(entry.at).toISOString()}${entry.user ? ` by ${entry.user}` : ""} in ${entry.workspace}`;
    case "input":
      return entry.source === "user"
        ? `\n> ${textOf(entry.parts)}\n`
        : `(${["memory", "hook", "permissions"].includes(entry.source) ? entry.source : "note"}) ${oneLine(textOf(entry.parts), 160)}`;
    case "reply":
      return replyText(entry).trim() || undefined;
    case "mode":
      return `(mode) ${entry.mode}`;
    case "retry":
      return `(retry) ${entry.message}`;
    case "question": {
      const { question } = entry;
      if (question.kind !== "approval") return `? ${question.message}`;
      const call = describeCall(question.tool, question.arguments);
      asked.set(entry.call, call);
      return `? approve ${call}`;
    }
    case "answer": {
      const call = asked.get(entry.call);
      asked.delete(entry.call);
      return (
        entry.user &&
        `(${entry.answer.accept ? "yes" : "no"} from ${entry.user}${entry.by === "client" ? "'s client" : ""})${call ? ` ${call}` : ""}`
      );
    }
    case "decision": {
      const rule = entry.rule ? `, ${entry.rule}${entry.line ? ` (line ${entry.line})` : ""}` : "";
      const by = entry.by === "default" ? "with nobody to ask" : `by ${entry.by}`;
      return `→ ${describeCall(entry.tool, entry.arguments)} [${entry.verdict} ${by}${rule}]`;
    }
    case "task":
      return `  (runs as the task ${oneLine(entry.id, 160)})`;
    case "finished":
      return `  ${entry.tool} ${entry.status}: ${oneLine(textOf(entry.content), 160)}${entry.child ? ` (session ${entry.child})` : ""}`;
    case "compaction":
      return describeCompaction(compactionEvent(entry));
    case "stop":
      return `(${entry.reason}${entry.user ? ` by ${entry.user}` : ""})${entry.message ? ` ${entry.message}` : ""}`;
    default:
      entry.type satisfies "run" | "settings" | "grant" | "flow" | "started";
      return undefined;
  }
}
