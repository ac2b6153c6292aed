import { randomUUID } from "node:crypto";
import { relative, sep } from "node:path";
import { cacheFolder, defaultStateFolder } from "../../../config/paths.ts";
import type { Config } from "../../../config/types.ts";
import { toByteString } from "../../base/byte-string.ts";
import { oneLine } from "../../base/clip.ts";
import { attempt, messageOf } from "../../base/errors.ts";
import { pathWithin, realPath } from "../../base/paths.ts";
import type { Mask } from "../../base/secrets.ts";
import { textOf } from "../../core/content.ts";
import type { Hook, HookInput } from "../../core/policy.ts";
import type { State } from "../../core/state.ts";
import type { Spawn } from "../../core/system.ts";
import { targetsOf } from "./call-targets.ts";
import { TooLarge } from "./git.ts";
import { type GitState, gitStateOf } from "./git-state.ts";
import { appendLedger, checkpointFolder } from "./ledger.ts";
import type { CheckpointRepo } from "./paths.ts";
import { beginRecord, settlePending } from "./record.ts";

/** `owner` is a session, or the batch whose tasks share their checkpoints. */
export function checkpointRepoOf(
  {
    workspace: given,
    stateFolder,
    env,
    outputFiles = [],
    ownFiles = [],
  }: Pick<Config, "workspace" | "stateFolder" | "env" | "outputFiles"> & Partial<Pick<Config, "ownFiles">>,
  owner: string,
  spawn: Spawn,
): CheckpointRepo {
  const workspace = realPath(given);
  const fromWorkspace = (paths: string[]) =>
    new Set(paths.map((path) => toByteString(relative(workspace, realPath(path)).replaceAll(sep, "/"))));
  const outside = fromWorkspace([stateFolder, defaultStateFolder(env, workspace), cacheFolder(env), ...outputFiles]);
  return {
    workspace,
    env,
    spawn,
    outside,
    guarded: fromWorkspace(ownFiles),
    folder: checkpointFolder(stateFolder, owner),
  };
}

interface Recorded {
  session: string;
  state: State;
  config: Pick<Config, "servers" | "layers" | "envFiles">;
  /** It is one task of a batch, which is undone as a whole. */
  inBatch: boolean;
  mask: Mask;
  warn(message: string): void;
}

/** Records what each call changes, under the user's message that it follows. */
export function checkpointHook(repo: CheckpointRepo, { session, state, config, inBatch, mask, warn }: Recorded): Hook {
  const open = new Map<string, () => Promise<void>>();
  let settled: Promise<void> | undefined;
  let latest = { id: `${session}:${randomUUID()}`, label: state.session?.title ?? "" };
  let failed: string | undefined;
  let began: { id: string; git: Promise<GitState> } | undefined;
  const configFiles = [...config.layers, ...config.envFiles]
    .flatMap((file) => pathWithin(repo.workspace, realPath(file)) ?? [])
    .map(toByteString);

  function currentCheckpoint(): { id: string; label: string } {
    if (inBatch) return { id: "batch", label: "the batch" };
    const message = state.history.findLast((item) => item.type === "input" && item.source === "user");
    // A compaction may have taken the message out of the history.
    if (message?.type === "input")
      latest = { id: `${session}:${message.seq}`, label: oneLine(mask(textOf(message.parts.slice(0, 1))), 80) };
    return latest;
  }

  async function follow(hookInput: HookInput): Promise<void> {
    if (hookInput.event !== "beforeWrite" && hookInput.event !== "afterWrite") return;
    const key = `${hookInput.session} ${hookInput.call.id}`;
    if (hookInput.event === "afterWrite")
      return open
        .get(key)?.()
        .finally(() => open.delete(key));
    settled ??= settlePending(repo, session).catch((error: unknown) => warn(describeFailure(error)));
    await settled;
    const server = config.servers.find(({ name }) => name === hookInput.call.tool.origin?.server);
    const reach = targetsOf(repo, server, hookInput.call.args);
    if (reach.paths?.length === 0 && reach.gaps.length === 0) return;
    const checkpoint = currentCheckpoint();
    if (began?.id !== checkpoint.id) began = { id: checkpoint.id, git: gitStateOf(repo) };
    const git = await began.git;
    open.set(key, await beginRecord(repo, session, { ...checkpoint, ...git, configFiles, ...reach }));
  }

  function noteFailure(error: unknown): void {
    warn(describeFailure(error));
    const checkpoint = currentCheckpoint();
    if (failed === checkpoint.id) return;
    failed = checkpoint.id;
    const gaps = [`what some calls changed: no checkpoint was taken, since ${messageOf(error)}`];
    // This fails too if the disk is full, and the user has been told.
    attempt(() => appendLedger(repo, { ...checkpoint, direction: "undo", changes: [], gaps }));
  }

  return {
    consult: (hookInput) =>
      follow(hookInput).then(
        () => undefined,
        (error) => void noteFailure(error),
      ),
  };
}

function describeFailure(error: unknown): string {
  const advice = error instanceof TooLarge ? " Start in a smaller folder, or add to .gitignore." : "";
  return `Changes cannot be undone: ${messageOf(error)}.${advice}`;
}
