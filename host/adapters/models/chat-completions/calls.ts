import { type JsonObject, stringifyJson } from "../../../base/json.ts";
import type { CallBlock, Delta, Message } from "../../../core/model.ts";
import { callAnnouncer, newCallId } from "../calls.ts";
import { parseObject } from "../json.ts";

export interface CallPiece {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | JsonObject | null };
  extra_content?: JsonObject;
}

/** A call being written, with the index and id that the server gave it. */
interface Draft extends Pick<CallPiece, "index" | "id"> {
  call: CallBlock;
}

/** Puts calls together from their pieces. Servers leave out or repeat the index, the id or both. */
export function callReader(history: Message[], listen: (delta: Delta) => void) {
  const earlier = history.flatMap((message) => (message.role === "assistant" ? message.blocks : []));
  const usedIds = new Set(earlier.flatMap((block) => (block.type === "call" ? [block.id] : [])));
  const drafts: Draft[] = [];
  const announce = callAnnouncer(listen);
  const calls = () => drafts.map((draft) => draft.call).filter((call) => call.name);

  function add(piece: CallPiece): void {
    const given = piece.function?.arguments ?? "";
    const [name, input] = [piece.function?.name ?? "", typeof given === "string" ? given : stringifyJson(given)];
    const open = continued(piece);
    const isEcho = piece.id && open?.id === piece.id && open.call.input === input && parseObject(input);
    const { call } = open && (isEcho || !startsAnother(piece, open, name, input)) ? open : begin(piece);
    if (name && !call.name) {
      call.name = name;
      listen({ type: "call_begun", name });
    }
    if (!isEcho) call.input += input;
    if (piece.extra_content) call.extra = { extra_content: piece.extra_content };
  }

  function continued({ index, id }: CallPiece): Draft | undefined {
    const candidates = typeof index === "number" ? drafts.filter((draft) => draft.index === index) : drafts;
    return candidates.findLast((draft) => id && draft.id === id) ?? candidates.at(-1);
  }

  function begin({ index, id }: CallPiece): Draft {
    announce(calls());
    const unique = id && !usedIds.has(id) ? id : newCallId();
    usedIds.add(unique);
    const draft: Draft = { index, id, call: { type: "call", id: unique, name: "", input: "" } };
    drafts.push(draft);
    return draft;
  }

  /** For a reply that was not cut off, where no input means no arguments. */
  function settle(): void {
    for (const call of calls()) if (!call.input.trim()) call.input = "{}";
    announce(calls());
  }

  return { add, calls, settle };
}

function startsAnother({ id }: CallPiece, open: Draft, name: string, input: string): boolean {
  if (!open.call.name) return false;
  if (id && open.id && id !== open.id) return true;
  if (!name) return false;
  return name !== open.call.name || ((!id || !open.id || input !== "") && parseObject(open.call.input) !== undefined);
}
