import type { Config } from "../../config/types.ts";
import type { Approval } from "../core/question.ts";
import { createMask } from "../core/secrets.ts";
import { visible } from "./terminal.ts";

export interface Preview {
  kind: "command" | "diff" | "arguments";
  text: string;
  change?: { path: string; before: string; after: string };
}

export async function previewCall(approval: Approval, config: Config): Promise<Preview> {
  return { kind: "arguments", text: visible(createMask(config.secrets)(JSON.stringify(approval.arguments, null, 2))) };
}
