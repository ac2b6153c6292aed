import { PROVIDERS } from "../../../../config/providers.ts";
import type { ModelConfig } from "../../../../config/types.ts";

/** US dollars per million tokens. */
const PRICES = new Map([
  ["text-embedding-3-small", 0.02],
  ["text-embedding-3-large", 0.13],
  ["text-embedding-ada-002", 0.1],
  ["gemini-embedding-001", 0.15],
]);

/** What a million tokens cost, if that is known. The config outranks the table. */
export function embeddingPrice({ provider, name, price }: ModelConfig): number | undefined {
  const preset = PROVIDERS[provider];
  const runsHere = !("url" in preset) || preset.local !== undefined;
  return price?.input ?? (runsHere ? 0 : PRICES.get(name.replace(/^.*\//, "")));
}
