import { existsSync } from "node:fs";
import type { Command } from "commander";
import type { Config } from "../../../../config/types.ts";
import { openStore } from "../../../adapters/store/index.ts";
import { streamEntries } from "../../../adapters/store/sessions.ts";
import { UsageError } from "../../../base/errors.ts";
import type { SessionEntry } from "../../../core/entries.ts";
import { fold } from "../../../core/fold.ts";
import type { Store } from "../../../core/log.ts";
import type { State } from "../../../core/state.ts";
import { quote } from "../../../gate/rules/shell/word.ts";
import { isOwnSite } from "../../../runtime/site.ts";
import { type ConfigChoice, openConfig, reopenConfig } from "../open-config.ts";
import { allPlaces, workspacesHere } from "./state-folders.ts";

/** Less of an id, such as the "a" of a message or the "1" of a list, would pick a session by chance. */
const SHORTEST_PREFIX = 4;

export interface Found {
  id: string;
  store: Store;
  /** The `state` that the store was opened with. */
  place: string;
}

/**
 * Does some work on the session that the user means: by its id, the start of it, or `last` for this workspace's newest
 * conversation. With `anyKind`, a session of direct calls can be the last too.
 */
export async function withSession<Value>(
  given: string | undefined,
  options: ConfigChoice & { anyKind?: boolean },
  work: (found: Found) => Promise<Value>,
  advice = "",
): Promise<Value> {
  const wanted = given ?? "last";
  for await (const place of allPlaces(options)) {
    const store = await openStore({ state: place });
    try {
      const id = await findIn(store, wanted, workspacesHere(options), options.anyKind);
      if (id) return await work({ id, store, place });
    } finally {
      await store.close();
    }
  }
  throw new UsageError(`${describeMissing(wanted)} ${advice}To list them all: maitre sessions --all`);
}

/** For a command that takes `--only`, where a path may have been put in the id's place. */
export function adviseOnFile(given: string | undefined): string {
  return given && (given.includes("/") || existsSync(given))
    ? `To name a file or folder: --only ${quote(given)}\n`
    : "";
}

function describeMissing(wanted: string): string {
  if (wanted === "last") return "This workspace has no session yet.";
  if (wanted.length >= SHORTEST_PREFIX) return `There is no session ${wanted}.`;
  return `There is no session "${wanted}". Give at least ${SHORTEST_PREFIX} characters of an id.`;
}

export async function findIn(
  store: Store,
  wanted: string,
  here = [process.cwd()],
  anyKind = false,
): Promise<string | undefined> {
  const sessions = await store.list(wanted === "last" ? "" : wanted);
  if (wanted === "last") {
    return sessions.find(({ parent, direct, workspace }) => !parent && (anyKind || !direct) && here.includes(workspace))
      ?.id;
  }
  if (sessions.some(({ id }) => id === wanted)) return wanted;
  if (wanted.length < SHORTEST_PREFIX) return undefined;
  const [match, other] = sessions.filter(({ parent }) => !parent);
  if (!other) return match?.id;
  throw new UsageError(
    `Several sessions start with ${wanted}, such as ${match?.id} and ${other.id}. Give more of the id.`,
  );
}

/** With `here`, the user says that the folder at the session's path is its workspace. */
type Reopening = ConfigChoice & { here?: boolean };

/** A session's state, and the config to carry it on with: its own file, in its own workspace. */
export function reopenSession(
  given: string | undefined,
  options: Reopening,
  retry?: { command: string; words: string[] },
): Promise<{ id: string; state: State; config: Config }> {
  async function reopen(found: Found) {
    const { state, first } = await readConversation(found);
    return { id: found.id, state, config: await configToGoOn(found, first, state, options) };
  }
  return withSession(given, options, reopen, retry && suggestLast(given, retry));
}

/** It throws unless the session is one that a user can carry on. */
export async function readConversation({ id, store }: Found) {
  const state = await fold(streamEntries(store, id));
  const first = state.session;
  if (!first)
    throw new UsageError(`Session ${id} ended before it had stored anything. Start it again with maitre run.`);
  if (first.direct) {
    throw new UsageError(
      `Session ${id} holds only another program's tool calls. To read them: maitre sessions show ${id}`,
    );
  }
  if (first.parent) {
    throw new UsageError(`Session ${id} is a subagent's. Carry on its parent instead: ${first.parent.session}`);
  }
  return { state, first };
}

export async function configToGoOn(
  { id, place }: Found,
  { workspace, configFile, configAlone, startedIn }: SessionEntry,
  state: State,
  options: Reopening,
): Promise<Config> {
  if (!existsSync(workspace)) {
    throw new UsageError(`The workspace of session ${id}, ${workspace}, is gone. Restore it first.`);
  }
  if (!options.here) checkSite(id, { state: place, workspace }, state);
  if (options.workspace !== undefined && !workspacesHere(options).includes(workspace))
    throw new UsageError(`Session ${id} belongs to ${workspace}, and goes on there. Leave out --workspace.`);
  const file = options.config ?? configFile;
  if (!file || !existsSync(file)) {
    throw new UsageError(
      `The config of session ${id} ${file ? `(${file}) is gone` : "was not a file"}. Name one with --config.`,
    );
  }
  const config = await (options.config
    ? openConfig({ config: file, workspace })
    : reopenConfig(file, workspace, !configAlone));
  return { ...config, state: place, startedIn };
}

/** Throws if the session last ran in another folder that has this path. */
export function checkSite(id: string, place: Pick<Config, "state" | "workspace">, state: State): void {
  if (state.run.site === undefined || isOwnSite(place, state)) return;
  throw new UsageError(
    `Session ${id} last ran on another machine, or in another folder named ${place.workspace}. Carry it on there. ` +
      `If this one has the same files: maitre resume ${id} --here`,
  );
}

export function addHereFlag(command: Command): Command {
  return command.option("--here", "take the folder at the session's path as its workspace, though it ran elsewhere");
}

/** What stands in the id's place, and is not shaped like one, is most likely the start of a message. */
function suggestLast(given = "last", { command, words }: { command: string; words: string[] }): string {
  if (given === "last" || given === "" || /^[\da-f.-]{4,}$/.test(given)) return "";
  const message = quote([given, ...words].join(" "), true);
  return `To send that as a message to the newest one: maitre ${command} last ${message}\n`;
}
