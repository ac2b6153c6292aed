import { existsSync } from "node:fs";
import type { Command } from "commander";
import { checkpointRepoOf } from "../../../adapters/checkpoints/index.ts";
import { createSystem } from "../../../adapters/system/index.ts";
import { UsageError } from "../../../base/errors.ts";
import { escapeControls } from "../../../base/escape-controls.ts";
import { isOwnSite } from "../../../runtime/site.ts";
import { showChanges } from "../../session-diff.ts";
import { addConfigFlag } from "../run/flags.ts";
import { adviseOnFile, configToGoOn, readConversation, withSession } from "../sessions/find.ts";
import { stateFolderOf } from "../sessions/state-folders.ts";
import { print, report } from "../terminal.ts";
import { checkpointOwner, shellMeanings } from "../undo.ts";

export function define(command: Command): void {
  addConfigFlag(command)
    .argument("[id]", 'the session, or the start of its id; by default "last", the newest in this workspace')
    .option("--only <path>", "show only this file or folder")
    .action((given: string | undefined, options: { config?: string; only?: string }) =>
      withSession(
        given,
        options,
        async (found) => {
          const { id, place } = found;
          const { state, first } = await readConversation(found);
          const stateFolder = stateFolderOf(place);
          const site = { workspace: first.workspace, stateFolder, env: process.env };
          const repo = checkpointRepoOf(site, checkpointOwner(stateFolder, id), createSystem(process.env).spawn);
          const ranElsewhere = state.run.site !== undefined && !isOwnSite({ ...site, state: place }, state);
          if (ranElsewhere && !existsSync(repo.folder))
            throw new UsageError(`Session ${id} ran on another machine or under another HOME. Run this there.`);
          // The config says which secrets to mask.
          const config = await configToGoOn(found, first, state, { ...options, here: true });
          const { only = "" } = options;
          const summary = await showChanges(repo, config, {
            path: only,
            meanings: only ? shellMeanings(only, repo.workspace) : [""],
            spelling: { all: `maitre diff ${id}`, one: `maitre diff ${id} --only` },
            show: (name, facts, diff) => print(`${escapeControls(`${name} ${facts}`)}\n${diff}\n`),
          });
          report("info", summary);
        },
        adviseOnFile(given),
      ),
    );
}
