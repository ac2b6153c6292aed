import { randomUUID } from "node:crypto";
import type { CreateElicitationRequest, PermissionOption } from "@agentclientprotocol/sdk";
import type { Config } from "../../../../config/types.ts";
import { isObject } from "../../../base/json.ts";
import type { Answer, Approval, Elicitation } from "../../../core/question.ts";
import { describePrefix } from "../../prefix.ts";
import { previewCall } from "../../preview/call.ts";
import { choicesFor } from "../approval-choices.ts";
import { clientRefusal } from "../client-refusal.ts";
import { type Editor, notice } from "./editor.ts";
import { toolCallOf, verbatim } from "./tool-call.ts";

interface AskContext {
  editor: Editor;
  toolCallId: string;
  signal: AbortSignal;
}

/** `allowEdits` is called if the user allows all edits for the session. */
export async function askPermission(
  approval: Approval,
  config: Config,
  context: AskContext,
  allowEdits: () => void,
): Promise<Answer> {
  const { editor, toolCallId, signal } = context;
  const choices = choicesFor(approval);
  const options = choices.map(
    ({ scope, label }): PermissionOption => ({
      optionId: scope,
      name: label,
      kind: scope === "once" ? "allow_once" : "allow_always",
    }),
  );
  const { prefix, unaskedIn } = approval;
  if (unaskedIn) options.push({ optionId: "edits", name: "Allow all edits for this session", kind: "allow_always" });
  if (prefix) {
    const name = `Allow for this session: ${describePrefix(prefix)}`;
    options.push({ optionId: "prefix", name, kind: "allow_always" });
  }
  options.push({ optionId: "reject", name: "Reject", kind: "reject_once" });

  const toolCall = toolCallOf(toolCallId, approval, config);
  const shown = toolCall.content?.length ? toolCall.content : [verbatim((await previewCall(approval, config)).text)];
  const { outcome } = await editor.client.request(
    "session/request_permission",
    { sessionId: editor.sessionId, toolCall: { ...toolCall, content: [...shown, verbatim(approval.reason)] }, options },
    { cancellationSignal: signal },
  );
  const picked = outcome.outcome === "selected" ? outcome.optionId : undefined;
  if (prefix && picked === "prefix") return { accept: true, scope: "session", grant: prefix };
  if (unaskedIn && picked === "edits") {
    allowEdits();
    return { accept: true };
  }
  const chosen = choices.find(({ scope }) => scope === picked);
  if (chosen) return { accept: true, scope: chosen.scope };
  if (picked === "reject") return { accept: false };
  return clientRefusal(picked === undefined ? "unanswered" : "unoffered");
}

/** A server's own question, which only some editors can show. */
export async function askForServer(question: Elicitation, { editor, toolCallId, signal }: AskContext): Promise<Answer> {
  const message = `The server "${question.server}" asks: ${question.message}`;
  if (!editor.can.elicitation?.[question.kind]) {
    notice(editor, `This editor cannot show a server's question, so it was declined. ${message}`);
    return clientRefusal("unshown");
  }
  const about = { sessionId: editor.sessionId, toolCallId, message };
  const request: CreateElicitationRequest =
    question.kind === "url"
      ? { ...about, mode: "url", url: question.url, elicitationId: randomUUID() }
      : { ...about, mode: "form", requestedSchema: question.schema };
  const response = await editor.client.request("elicitation/create", request, { cancellationSignal: signal });
  if (response.action === "decline") return { accept: false };
  if (response.action !== "accept") return clientRefusal("unanswered");
  return { accept: true, content: isObject(response.content) ? response.content : undefined };
}
