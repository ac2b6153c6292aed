import type { ModelCard } from "./folder.ts";

/** What the embedder's process is started with. It answers each line of texts with a line of vectors, both in JSON. */
export interface Setup {
  /** The folder that the engine is installed in. */
  engine: string;
  folder: string;
  card: ModelCard;
  /** Where the converted weights are kept. */
  file: string;
  threads?: number;
}
