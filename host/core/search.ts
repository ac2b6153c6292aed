import type { Spend } from "./usage.ts";

/** A model that turns texts into vectors, which point the same way where the texts mean the same. */
export interface Embedder {
  /** How many texts to give it at once. */
  batch: number;
  free: boolean;
  /** It throws an error that names the cause and the next step. */
  embed(texts: string[], kind: "query" | "document"): Promise<Embeddings>;
}

export interface Embeddings {
  vectors: number[][];
  /** Names the model that answered. Vectors of two spaces cannot be compared. */
  space: string;
  spend?: Spend;
}

/** Orders tools by what a query means and by its words. It never fails: without its model, it gives no names. */
export type Ranker = (job: RankJob, context: RankContext) => Promise<{ names?: string[]; spend?: Spend }>;

export interface RankJob {
  query: string;
  /** What each tool does, by its name. */
  texts: ReadonlyMap<string, string>;
  /** Scores the tools that have words of the query. */
  byWords(): ReadonlyMap<string, number>;
  limit: number;
}

export interface RankContext {
  signal: AbortSignal;
  /** Hears of downloads and of indexing. */
  onProgress?(text: string): void;
  /** It waits for the model and the index, however long they take. */
  patient?: boolean;
}
