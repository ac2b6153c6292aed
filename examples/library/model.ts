import { fileURLToPath } from "node:url";

/** The model in `MODEL`, such as anthropic/claude-haiku-5-5. Without it, a script stands in, so that no key is needed. */
export function model(script: string): string {
  return process.env.MODEL ?? `script/${fileURLToPath(new URL(`scripts/${script}.yaml`, import.meta.url))}`;
}
