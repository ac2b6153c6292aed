/** Tokens. `input` counts only those neither read from the cache nor written to it. */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** Tokens, and what they cost in US dollars: `null` when a price is unknown. */
export interface Spend {
  usage: Usage;
  cost: number | null;
}

export const NO_SPEND: Spend = { usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }, cost: 0 };

export function addSpend(a: Spend, b: Spend = NO_SPEND): Spend {
  return {
    usage: {
      input: a.usage.input + b.usage.input,
      output: a.usage.output + b.usage.output,
      cacheRead: a.usage.cacheRead + b.usage.cacheRead,
      cacheWrite: a.usage.cacheWrite + b.usage.cacheWrite,
    },
    cost: a.cost === null || b.cost === null ? null : a.cost + b.cost,
  };
}

export function sumSpend(spends: readonly (Spend | undefined)[]): Spend {
  return spends.reduce<Spend>((sum, spend) => addSpend(sum, spend), NO_SPEND);
}

export function subtractSpend(a: Spend, { usage, cost }: Spend): Spend {
  const { input, output, cacheRead, cacheWrite } = usage;
  const opposite = { input: -input, output: -output, cacheRead: -cacheRead, cacheWrite: -cacheWrite };
  return addSpend(a, { usage: opposite, cost: cost === null ? null : -cost });
}

export function promptTokens(usage: Usage): number {
  return usage.input + usage.cacheRead + usage.cacheWrite;
}

export function totalTokens(usage: Usage): number {
  return promptTokens(usage) + usage.output;
}
