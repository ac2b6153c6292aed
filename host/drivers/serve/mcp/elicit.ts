import { randomUUID } from "node:crypto";
import type { ClientCapabilities, ElicitRequest } from "@modelcontextprotocol/server";
import type { Config } from "../../../../config/types.ts";
import { isObject, type JsonObject, restoreNumbers } from "../../../base/json.ts";
import type { Answer, Approval, Asker, Question } from "../../../core/question.ts";
import { previewCall } from "../../preview/call.ts";
import { choicesFor } from "../approval-choices.ts";
import { clientRefusal } from "../client-refusal.ts";

/** Puts an elicitation to the client, and gives its response as it came. */
export type Elicit = (request: ElicitRequest, signal: AbortSignal) => Promise<unknown>;

export interface ServerSettings {
  config: Config;
  /** The service's user. The config is not theirs, so no answer of theirs may add a rule to it. */
  user?: string;
  warn(text: string): void;
}

/** Asks through the client's elicitation. There is no asker if it cannot show a form. */
export function askerFor(
  client: ClientCapabilities | undefined,
  elicit: Elicit,
  { config, user }: ServerSettings,
): Asker | undefined {
  const modes = client?.elicitation;
  // Before there were modes, an empty capability meant forms.
  if (!modes || (modes.url && !modes.form)) return undefined;
  return async (asked, { signal }) => {
    const question = user !== undefined && asked.kind === "approval" ? { ...asked, always: false } : asked;
    if (question.kind === "url" && !modes.url) return clientRefusal("unshown");
    const params = (await paramsOf(question, config)) as ElicitRequest["params"];
    const answer = answerOf(question, await elicit({ method: "elicitation/create", params }, signal));
    return user === undefined ? answer : { ...answer, user };
  };
}

async function paramsOf(question: Question, config: Config): Promise<JsonObject> {
  if (question.kind === "approval") return approvalForm(question, config);
  const message = `The server "${question.server}" asks: ${question.message}`;
  return question.kind === "url"
    ? { mode: "url", message, url: question.url, elicitationId: randomUUID() }
    : { message, requestedSchema: question.schema };
}

/** Accepting the form is the yes. Its one field only says for how long. */
async function approvalForm(approval: Approval, config: Config): Promise<JsonObject> {
  const choices = choicesFor(approval);
  const { text } = await previewCall(approval, config);
  const allow = {
    type: "string",
    title: "Allow",
    enum: choices.map(({ scope }) => scope),
    enumNames: choices.map(({ label }) => label),
    default: "once",
  };
  return {
    message: `${approval.tool} needs approval. ${approval.reason}\n\n${text}`,
    requestedSchema: { type: "object", properties: { allow } },
  };
}

function answerOf(question: Question, response: unknown): Answer {
  if (isObject(response) && response.action === "decline") return clientRefusal("declined");
  if (!isObject(response) || response.action !== "accept") return clientRefusal("unanswered");
  const content = isObject(response.content) ? restoreNumbers(response.content) : undefined;
  if (question.kind !== "approval") return { accept: true, content };
  const chosen = choicesFor(question).find(({ scope }) => scope === (content?.allow ?? "once"));
  return chosen ? { accept: true, scope: chosen.scope } : clientRefusal("unoffered");
}
