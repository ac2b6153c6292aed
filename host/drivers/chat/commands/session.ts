import { readSummary, streamEntries } from "../../../adapters/store/sessions.ts";
import { UsageError } from "../../../base/errors.ts";
import { fold } from "../../../core/fold.ts";
import { emptyState, hasPrompt, isAnswered } from "../../../core/state.ts";
import { checkSite, findIn } from "../../cli/sessions/find.ts";
import { formatMinute } from "../../describe.ts";
import { offerChoices } from "../offer.ts";
import { runInChat } from "../run.ts";
import { type Chat, checkModel, sessionOf } from "../state.ts";
import { notice } from "../view/blocks.ts";
import { replay } from "../view/replay.ts";

export async function switchModel(chat: Chat, given: string, signal: AbortSignal): Promise<void> {
  const name = given || (await (await import("./pick-model.ts")).pickModel(chat, signal));
  if (!name) return;
  const flags = { ...chat.flags, model: name };
  await chat.host.model(flags);
  chat.flags = flags;
  await checkModel(chat);
  chat.print(notice("done", `The conversation goes on with ${chat.model.name}.`));
}

export async function compact(chat: Chat, focus: string, signal: AbortSignal): Promise<void> {
  const session = sessionOf(chat);
  const event = session ? await chat.host.compact(session, { ...chat.flags, signal, focus }) : undefined;
  if (event?.type === "warning") chat.warn(event);
  else if (event) chat.transcript.tell(event);
  else chat.print(notice("info", signal.aborted ? "Nothing was compacted." : "There is nothing to compact yet."));
}

export function clear(chat: Chat): void {
  const session = sessionOf(chat);
  chat.state = emptyState();
  chat.print(notice("done", `This is a new session.${session ? ` To go back: /resume ${session}` : ""}`));
}

export async function carryOn(chat: Chat, _: string, signal: AbortSignal): Promise<void> {
  const { state } = chat;
  if (!hasPrompt(state) || isAnswered(state)) chat.print(notice("info", "Nothing is left to do. Send a message."));
  else await runInChat(chat, undefined, signal);
}

export async function resume(chat: Chat, given: string, signal: AbortSignal): Promise<void> {
  const store = await chat.host.store();
  const id = given ? await findIn(store, given) : await pickSession(chat, signal);
  if (!id && !given) return;
  const first = id ? await readSummary(store, id) : undefined;
  if (!first || first.parent || first.direct)
    throw new UsageError(`There is no session ${given || id} to take up. /resume alone lists them.`);
  const { workspace, file } = chat.host.config;
  if (first.workspace !== workspace || first.configFile !== file)
    throw new UsageError(`That session has another workspace or config. Leave, and run: maitre chat --resume ${id}`);
  checkSite(first.id, chat.host.config, await fold(streamEntries(store, first.id)));
  await replay(chat, first.id);
  await checkModel(chat);
}

async function pickSession(chat: Chat, signal: AbortSignal): Promise<string | undefined> {
  const { host } = chat;
  const choices = (await (await host.store()).list())
    .filter(({ parent, direct }) => !parent && !direct)
    .filter(({ id, workspace }) => workspace === host.config.workspace && id !== sessionOf(chat))
    .map(({ id, title, updatedAt }) => ({ value: id, label: `${formatMinute(updatedAt)} · ${title}` }));
  if (choices.length > 0) return offerChoices(chat, "Which session?", choices, signal);
  chat.print(notice("info", "This workspace has no other session."));
  return undefined;
}
