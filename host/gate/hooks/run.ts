import { findModelKeys, withoutModelKeys } from "../../../config/secrets.ts";
import type { Config, HookConfig } from "../../../config/types.ts";
import { clip } from "../../base/clip.ts";
import { messageOf } from "../../base/errors.ts";
import { stringifyJson } from "../../base/json.ts";
import { createMask, maskValue } from "../../base/secrets.ts";
import type { HookInput, HookOutcome } from "../../core/policy.ts";
import type { Spawn } from "../../core/system.ts";
import { runCommand } from "./process.ts";
import { inputFor, readReply } from "./protocol.ts";

const MAX_REASON = 10_000;

export async function runHook(
  hook: HookConfig,
  hookInput: HookInput,
  { config, spawn, signal }: { config: Config; spawn: Spawn; signal: AbortSignal },
): Promise<HookOutcome | undefined> {
  const keys = findModelKeys(config);
  const env = { ...withoutModelKeys(config.env, keys), MAITRE_WORKSPACE: config.workspace };
  try {
    const input = `${stringifyJson(maskValue(inputFor(hookInput), createMask(keys)))}\n`;
    const advice = 'Its "timeout" sets the limit';
    const { code, stdout, stderr } = await runCommand(hook, { spawn, cwd: hook.cwd, env, input, advice, signal });
    const isNotice = hookInput.event === "question";
    if (code === 0) return isNotice ? undefined : readReply(stdout, hookInput);
    const said = clip(stderr.trim(), MAX_REASON);
    if (code === 2 && !isNotice) {
      const block = said || `The ${hookInput.event} hook "${hook.run}" blocked this, and gave no reason.`;
      return hookInput.event === "stop" ? { block, stopHook: hook.run } : { block };
    }
    throw new Error(`it ended with ${typeof code === "number" ? `exit code ${code}` : code}${said && `: ${said}`}`);
  } catch (error) {
    const failure = `The ${hookInput.event} hook "${hook.run}" failed: ${messageOf(error)}`;
    // A guard that cannot answer must not let anything through, and work that could not be checked is not done.
    if (hookInput.event === "start") return { warning: failure };
    if (hookInput.event === "question") return { warning: `${failure}\nSession ${hookInput.session} still waits.` };
    if (hookInput.event === "stop") return { error: failure };
    return { block: failure, ...("tool" in hookInput && !signal.aborted && { warning: failure }) };
  }
}
