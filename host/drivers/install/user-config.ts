import * as z from "zod/mini";
import { scalar } from "../../../config/schema/parts.ts";
import { listOf } from "../../base/data.ts";
import { fillTemplate, type LookUp, type Part, spellWord, toPath } from "./template.ts";
import type { Input } from "./types.ts";

/** `${name}`, as bundles and plugins write it. */
export const REFERENCE = /\$\{([^{}]+)\}/g;

/** The settings that a bundle or a plugin declares. */
export const userConfigSchema = z._default(
  z.record(
    z.string(),
    z.object({
      type: z.optional(z.string()),
      description: z.optional(z.string()),
      required: z.optional(z.boolean()),
      sensitive: z.optional(z.boolean()),
      multiple: z.optional(z.boolean()),
      default: z.optional(z.union([scalar, z.array(scalar)])),
    }),
  ),
  {},
);

/** Looks up `user_config.KEY` in the user's answers and the defaults, and every other name in `others`. */
export function withUserConfig(
  settings: z.output<typeof userConfigSchema>,
  ask: (input: Input) => Promise<Part[]>,
  others: LookUp,
): LookUp {
  return async (reference) => {
    if (!reference.startsWith("user_config.")) return others(reference);
    const name = reference.slice("user_config.".length);
    const { type, description, required, sensitive, multiple, default: fallback } = settings[name] ?? {};
    const defaults = listOf(fallback).map(String).filter(Boolean);
    const input = { name, description, multiple, format: type, secret: sensitive };
    const given = await ask({ ...input, required: required && defaults.length === 0 });
    if (given.length > 0) return given.map((part) => (type === "file" || type === "directory" ? toPath(part) : [part]));
    return (await Promise.all(defaults.map((text) => fillTemplate(text, REFERENCE, others)))).flat();
  };
}

/** An argument whose setting is unset is left out, and with it the flag that it is the value of. */
export async function fillWords(words: string[], lookUp: LookUp): Promise<string[] | undefined> {
  const filled: string[] = [];
  for (const [index, word] of words.entries()) {
    const values = await fillTemplate(word, REFERENCE, lookUp);
    if (values.length === 0 && !word.startsWith("-") && /^--?[\w-]+$/.test(words[index - 1] ?? "")) filled.pop();
    filled.push(...values.map(spellWord));
  }
  return filled.length > 0 ? filled : undefined;
}
