/** The part of node-llama-cpp that is used. It is installed on first use, so its own types are not at hand. */

import type { JsonObject } from "../../../../base/json.ts";

export interface Library {
  getLlama(options: object): Promise<Llama>;
  readGgufFileInfo(file: string): Promise<{ metadata: { tokenizer?: { chat_template?: string } } }>;
  GgufInsights: { from(info: object, llama: Llama): Promise<Insights> };
  LlamaModel: { prototype: { getWarnings(): string[] } };
  LlamaChat: new (options: { contextSequence: Sequence; chatWrapper: Wrapper }) => Chat;
  QwenChatWrapper: new () => Wrapper;
  resolveChatWrapper(model: LoadedModel): Wrapper;
  LlamaText(...parts: unknown[]): Text;
  SpecialTokensText: new (text: string) => object;
  InsufficientMemoryError: new () => Error;
}

export interface Llama {
  gpu: string | false;
  cpuMathCores: number;
  loadModel(options: object): Promise<LoadedModel>;
}

interface Insights {
  modelSize: number;
  trainContextSize?: number;
  estimateContextResourceRequirementsV2(options: object): Promise<{ cpuRam: number }>;
}

export interface LoadedModel {
  tokenizer: unknown;
  createContext(options: object): Promise<{ getSequence(): Sequence }>;
  createEmbeddingContext(
    options: object,
  ): Promise<{ getEmbeddingFor(tokens: number[]): Promise<{ vector: number[] }> }>;
}

/** The tokens that the model has read, with their cache. */
export interface Sequence {
  contextSize: number;
  nextTokenIndex: number;
  tokenMeter: { usedOutputTokens: number };
  adaptStateToTokens(tokens: number[], allowShift: boolean): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: number[]): Promise<void>;
}

interface Text {
  tokenize(tokenizer: unknown): number[];
  mapValues(change: (part: string | object) => string | object): Text;
}

export type Functions = Record<string, { description: string; params: JsonObject }>;

export type HistoryItem = { type: "system" | "user"; text: string } | { type: "model"; response: (string | object)[] };

/** Writes a conversation in one family's format. */
export interface Wrapper {
  settings: object;
  generateContextState(options: { chatHistory: HistoryItem[]; availableFunctions?: Functions }): { contextText: Text };
  generateAvailableFunctionsSystemText(functions: Functions): Text;
  generateFunctionCallResult(name: string, params: unknown, result: string): Text;
}

export interface Chat {
  generateResponse(
    history: HistoryItem[],
    options: {
      onResponseChunk(chunk: { segmentType?: string; text: string }): void;
      onFunctionCallParamsChunk(chunk: {
        callIndex: number;
        functionName: string;
        paramsChunk: string;
        done: boolean;
      }): void;
      [option: string]: unknown;
    },
  ): Promise<{ metadata: { stopReason: string } }>;
}
