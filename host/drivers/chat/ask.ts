import { basename } from "node:path";
import { formatRule } from "../../../config/edit/rule-text.ts";
import { localFileOf } from "../../../config/layers/find.ts";
import type { Answer, Approval, Grant, Question } from "../../core/question.ts";
import { isWorkspaceGrant } from "../../gate/rules/grant-kind.ts";
import { askForServer } from "../cli/ask.ts";
import { describePrefix, editPrefix } from "../prefix.ts";
import { previewCall } from "../preview/call.ts";
import type { Choice } from "./input/dialogs.ts";
import { setMode } from "./modes.ts";
import { bold, dim, hang, safe, yellow } from "./screen/text.ts";
import type { Chat } from "./state.ts";
import { notice, previewLines } from "./view/blocks.ts";

/** Puts a question in the editor's place. What it is about is printed above, whole, however long it is. */
export async function askInChat(chat: Chat, question: Question, call: string, signal: AbortSignal): Promise<Answer> {
  await new Promise(setImmediate); // What led up to the question is shown first.
  if (question.kind === "approval") return askApproval(chat, question, call, signal);
  return askForServer(question, {
    say: (text) => chat.print(notice("info", text)),
    agrees: (title) => chat.dialogs.confirm(title, signal),
    line: (title) => chat.dialogs.line(title, signal),
  });
}

async function askApproval(chat: Chat, approval: Approval, call: string, signal: AbortSignal): Promise<Answer> {
  const { tool, reason, grant, always, prefix, unaskedIn } = approval;
  const preview = await previewCall(approval, chat.host.config);
  chat.transcript.previewed.add(call);
  chat.print((width) => [
    "",
    ...hang(yellow("? "), `${bold(safe(tool))} needs approval. ${dim(safe(reason))}`, width),
    ...previewLines(preview, width),
  ]);

  const choices: Choice<Answer | "edits">[] = [{ key: "y", label: "Yes", value: { accept: true } }];
  if (unaskedIn)
    choices.push({ key: "e", label: "Yes, and allow all edits for this session (edit mode)", value: "edits" });
  const isWide = prefix && isWorkspaceGrant(prefix);
  if (isWide) {
    const label = `Yes, and for this session allow ${describePrefix(prefix)}`;
    choices.push({ key: "w", label, value: { accept: true, scope: "session", grant: prefix } });
  } else if (prefix) {
    const label = `Yes, and for this session allow ${describePrefix(prefix)} (you can edit it)`;
    choices.push({ key: "p", label, value: { accept: true, scope: "session", grant: prefix } });
    choices.push({
      key: "r",
      label: "Always: remember that prefix",
      value: { accept: true, scope: "always", grant: prefix },
    });
  }
  if (grant) {
    const label = `Yes, and for this session allow ${formatRule(grant.rule)}`;
    choices.push({ key: "s", label, value: { accept: true, scope: "session" } });
  }
  if (grant && always) {
    const label = `Always: add that rule to ${localName(chat)}`;
    choices.push({ key: "a", label, value: { accept: true, scope: "always" } });
  }
  choices.push({ key: "n", label: "No, and say why", value: { accept: false } });
  const answer = await chat.dialogs.choose("Allow it?", choices, signal);
  if (answer === "edits") {
    setMode(chat, "edit");
    return { accept: true };
  }
  if (answer?.accept) return answer.grant && !isWide ? confirmPrefix(chat, answer, answer.grant, signal) : answer;
  const why = await chat.dialogs.line("What should it do instead? (Enter alone just refuses.)", signal);
  return { accept: false, reason: why || undefined };
}

const localName = (chat: Chat) => basename(localFileOf(chat.host.config.file ?? "agent"));

async function confirmPrefix(
  chat: Chat,
  answer: Answer & { accept: true },
  prefix: Grant,
  signal: AbortSignal,
): Promise<Answer> {
  const title = "Allow which commands? (* is any further words. Clear the line for only this once.)";
  const grant = await editPrefix(prefix, (pattern) => chat.dialogs.line(title, signal, pattern));
  if (!grant) return { accept: true };
  const where = answer.scope === "always" ? `always, in ${localName(chat)}` : "for this session";
  chat.print(notice("info", `You allowed ${where}: ${describePrefix(grant)}`));
  return { ...answer, grant };
}
