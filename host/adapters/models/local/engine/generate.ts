import type { Block, CallBlock, Delta, Request } from "../../../../core/model.ts";
import { newCallId } from "../../calls.ts";
import { failure } from "../../failure.ts";
import type { Outcome } from "../protocol.ts";
import { grammarSchema } from "./grammar.ts";
import { historyOf } from "./history.ts";
import type { Chat, Functions, Wrapper } from "./library.ts";
import type { Loaded } from "./load.ts";
import { hideNumbers, revealNumbers } from "./numbers.ts";

/** Kept free at the window's end. The engine drops the oldest messages, unasked, from a window that fills. */
const MARGIN = 128;

type Listen = (delta: Delta) => void;

export async function generate(
  loaded: Loaded,
  { request, maxOutputTokens }: { request: Request; maxOutputTokens: number },
  listen: Listen,
  signal: AbortSignal,
): Promise<Outcome> {
  const { library, model, sequence } = loaded;
  const history = historyOf(request);
  const wrapper = showingTools(loaded.wrapper, functionsOf(request, hideNumbers));
  const prompt = wrapper.generateContextState({ chatHistory: history }).contextText.tokenize(model.tokenizer);
  const room = sequence.contextSize - prompt.length - MARGIN;
  if (room <= 0) {
    const sizes = `The prompt has ${prompt.length} tokens, and leaves no room in the context size (${sequence.contextSize}).`;
    return failure("too_long", `${sizes} Raise model.contextWindow, or set \`defer: true\` on the largest servers.`);
  }
  const cacheRead = await readPrompt(loaded, prompt, listen, signal);
  listen({ type: "loading", text: "Writing the reply" });
  const before = sequence.tokenMeter.usedOutputTokens;
  const { blocks, ...callbacks } = collectBlocks(listen);
  const chat = new library.LlamaChat({ contextSequence: sequence, chatWrapper: wrapper });
  const { metadata } = await chat.generateResponse(history, {
    ...callbacks,
    ...(request.tools.length > 0 && { functions: functionsOf(request, grammarSchema) }),
    signal,
    maxTokens: Math.min(maxOutputTokens, room),
    maxParallelFunctionCalls: loaded.maxCalls,
    contextShift: { size: 1 },
    temperature: 0,
    // A penalty would keep the model from copying a path or a result exactly.
    repeatPenalty: false,
  });
  const output = sequence.tokenMeter.usedOutputTokens - before;
  const stop = metadata.stopReason !== "maxTokens" ? "end" : room < maxOutputTokens ? "window" : "cut";
  return { type: "reply", blocks, stop, usage: { input: prompt.length - cacheRead, output, cacheRead, cacheWrite: 0 } };
}

function functionsOf({ tools }: Request, convert: (schema: Functions[string]["params"]) => typeof schema): Functions {
  return Object.fromEntries(
    tools.map(({ name, description, inputSchema }) => [
      name,
      { description, params: convert({ ...inputSchema, type: "object" }) },
    ]),
  );
}

/** The engine takes one schema for the prompt and the grammar. This keeps the tools' own in the prompt, and long numbers. */
function showingTools(wrapper: Wrapper, functions: Functions): Wrapper {
  const availableFunctions = Object.keys(functions).length > 0 ? functions : undefined;
  const generateContextState: Wrapper["generateContextState"] = (options) => {
    const state = wrapper.generateContextState({ ...options, availableFunctions });
    const contextText = state.contextText.mapValues((part) => (typeof part === "string" ? revealNumbers(part) : part));
    return { ...state, contextText };
  };
  return Object.assign(Object.create(wrapper), { generateContextState });
}

/** Reads what the cache lacks, but for the last token, from which the reply starts. Gives how many tokens it had. */
async function readPrompt({ sequence, batch }: Loaded, prompt: number[], listen: Listen, signal: AbortSignal) {
  const tokens = prompt.slice(0, -1);
  await sequence.adaptStateToTokens(tokens, false);
  const cached = sequence.nextTokenIndex;
  for (let at = cached; at < tokens.length; at += batch) {
    signal.throwIfAborted();
    listen({ type: "loading", text: `Reading the prompt: ${at} of ${prompt.length} tokens` });
    await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(at, at + batch));
  }
  return cached;
}

function collectBlocks(listen: Listen): Parameters<Chat["generateResponse"]>[1] & { blocks: Block[] } {
  const blocks: Block[] = [];
  const calls: CallBlock[] = [];
  return {
    blocks,
    onResponseChunk({ segmentType, text }) {
      if (!text) return;
      const type = segmentType === "thought" ? "thinking" : "text";
      const last = blocks.at(-1);
      if (last?.type === type) last.text += text;
      else blocks.push({ type, text });
      listen({ type, text });
    },
    onFunctionCallParamsChunk({ callIndex, functionName: name, paramsChunk, done }) {
      const call = calls[callIndex] ?? { type: "call", id: newCallId(), name, input: "" };
      if (!calls[callIndex]) {
        calls[callIndex] = call;
        blocks.push(call);
        listen({ type: "call_begun", name });
      }
      call.input = done ? (call.input + paramsChunk).trim() : call.input + paramsChunk;
      if (done) listen({ type: "call", call });
    },
  };
}
