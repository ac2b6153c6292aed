import type * as Api from "openai/resources/responses/responses";
import type { Block, Delta } from "../../../core/model.ts";
import { callAnnouncer, newCallId } from "../calls.ts";
import type { ItemExtra } from "./input.ts";

type Item = Api.ResponseOutputItem;

/** A block being written, with the place and id of its item. Servers leave out one or the other. */
interface Draft {
  block: Block;
  index?: number;
  id?: string;
  done?: boolean;
}

const BLOCK_TYPES: Partial<Record<Item["type"], Block["type"]>> = {
  message: "text",
  reasoning: "thinking",
  function_call: "call",
};

/** Puts a reply's blocks together from its output items. An item's last form outranks its pieces. */
export function itemReader(listen: (delta: Delta) => void) {
  const drafts: Draft[] = [];
  const announce = callAnnouncer(listen);
  const ofType = (type: Block["type"] | undefined) => drafts.filter((draft) => draft.block.type === type);
  const callsIn = (some: Draft[]) => some.map((draft) => draft.block).filter((block) => block.type === "call");
  let refusal = "";

  function find(type: Block["type"] | undefined, index: number | undefined, id: string | undefined): Draft | undefined {
    const candidates = ofType(type);
    const same = candidates.find((draft) => (index === undefined ? id && draft.id === id : draft.index === index));
    return same ?? (index === undefined ? candidates.find((draft) => !draft.done) : undefined);
  }

  function add(block: Block, index?: number, id?: string): Draft {
    const draft = { block, index, id };
    drafts.push(draft);
    return draft;
  }

  function begin(item: Item, index?: number): Draft | undefined {
    const type = BLOCK_TYPES[item.type];
    if (item.type !== "function_call")
      return type && type !== "call" ? add({ type, text: "" }, index, item.id ?? undefined) : undefined;
    listen({ type: "call_begun", name: item.name });
    const id = item.call_id || newCallId();
    return add({ type: "call", id, name: item.name, input: "" }, index, item.id ?? item.call_id);
  }

  function extend(type: Block["type"], at: { output_index?: number; item_id?: string }, more: string): void {
    const draft = find(type, at.output_index, at.item_id);
    const block =
      draft?.block ?? (type === "call" ? undefined : add({ type, text: "" }, at.output_index, at.item_id).block);
    if (block?.type === "call") block.input += more;
    else if (block) say(block, block.text + more);
  }

  function say(block: Exclude<Block, { type: "call" }>, whole: string): void {
    if (whole.length > block.text.length) listen({ type: block.type, text: whole.slice(block.text.length) });
    block.text = whole || block.text;
  }

  /** `all` is the reply's whole output, where an item is known by its place among those of its type. */
  function complete(item: Item, index?: number, all?: Item[]): void {
    const type = BLOCK_TYPES[item.type];
    const place = all?.filter((other) => other.type === item.type).indexOf(item);
    const known = place === undefined ? find(type, index, item.id ?? undefined) : ofType(type)[place];
    const draft = known ?? begin(item, index);
    if (!draft) return;
    const { block, done } = draft;
    draft.done = true;
    if (item.type === "function_call" && block.type === "call") {
      // A call that was announced may be running already.
      if (!done) Object.assign(block, { input: item.arguments || block.input }, item.id && { extra: { id: item.id } });
      const calls = ofType("call");
      const open = calls.findIndex((call) => !call.done);
      announce(callsIn(open === -1 ? calls : calls.slice(0, open)));
    } else if (item.type === "message" && block.type === "text") {
      const parts = item.content ?? [];
      refusal ||= parts.map((part) => (part.type === "refusal" ? part.refusal : "")).join("");
      say(block, parts.map((part) => (part.type === "output_text" ? part.text : "")).join(""));
      block.extra = { id: item.id, phase: item.phase ?? undefined } satisfies ItemExtra;
    } else if (item.type === "reasoning" && block.type === "thinking") {
      const parts = item.summary?.length ? item.summary : (item.content ?? []);
      if (!block.text) say(block, parts.map((part) => part.text).join("\n\n"));
      // The service has stored nothing, so it could not look up an item that holds only its id.
      if (item.encrypted_content || item.content?.length) block.extra = { item } satisfies ItemExtra;
    }
  }

  /** For a reply that was not cut off, where no input means no arguments. */
  function settleCalls(): void {
    for (const call of callsIn(drafts)) if (!call.input.trim()) call.input = "{}";
    announce(callsIn(drafts));
  }

  function blocks(): Block[] {
    const isEmpty = (block: Block) => block.type !== "call" && !block.text && !block.extra?.item;
    return drafts.map((draft) => draft.block).filter((block) => !isEmpty(block));
  }

  return { begin, extend, complete, settleCalls, blocks, refusal: () => refusal };
}
