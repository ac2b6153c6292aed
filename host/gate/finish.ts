import { createHash } from "node:crypto";
import { maskShapes } from "../base/credential-shapes.ts";
import { numberLines } from "../base/line-numbers.ts";
import { type Mask, maskValue } from "../base/secrets.ts";
import { storeApp } from "../core/app.ts";
import { type Part, textPart } from "../core/content.ts";
import { describeDeclined } from "../core/declined.ts";
import type { FinishedEntry } from "../core/entries.ts";
import { errorResult, type Halt, type ToolResult } from "../core/tool.ts";
import type { Call, CallScope, KnownCall } from "./call-scope.ts";
import { storeFiles } from "./files/store.ts";
import { takeInResult } from "./flow/intake.ts";
import { trimResult } from "./trim-result.ts";

/** How a call ended. If the tool ran, `result` is already masked. A refusal is masked as it is logged. */
export interface CallOutcome {
  kind: "finished";
  call: Pick<Call, "id" | "name" | "args" | "parent"> & Partial<Pick<KnownCall, "tool" | "labels">>;
  status: FinishedEntry["status"];
  result: ToolResult;
  /** The hooks' note for the model, which is never trimmed away. */
  note?: string;
  /** It asked a question that was declined for want of anyone to ask. */
  unasked?: boolean;
  remedy?: string;
}

export function refusal(
  call: CallOutcome["call"],
  status: CallOutcome["status"],
  text: string,
  halt?: Halt,
): CallOutcome {
  return { kind: "finished", call, status, result: { ...errorResult(text), halt } };
}

/** A result as it enters the host: masked, well-formed and never empty. Only a script reads `structured`. */
export function cleanResult(result: ToolResult, maskKnown: Mask, forScript: boolean): ToolResult {
  let { masked } = result;
  const mask: Mask = (text) => {
    const hidden = maskShapes(maskKnown(text));
    if (hidden !== text) masked = true;
    return hidden;
  };
  const content = result.content.flatMap((part): Part[] => {
    if (part.type !== "text") return [part];
    if (part.text.trim() === "") return [];
    const text = mask(part.text).toWellFormed();
    // Numbers go on after masking, which they would hinder, and never on what a script or a client is given.
    return [
      { type: "text", text, ...(part.lines && !forScript && { numbered: numberLines(text, part.text, part.lines) }) },
    ];
  });
  if (content.length === 0) content.push(textPart(result.isError ? "(an error, with no message)" : "(no output)"));
  const structured = forScript ? maskValue(result.structured, mask) : undefined;
  return { ...result, content, structured, halt: maskValue(result.halt, mask), masked };
}

/** A server cannot tell this from a person's no, and its error may well say that the user declined. */
const UNASKED =
  "[The server asked a question during this call. Nobody was there to answer, so it was declined unseen.]";

/** Logs a call's one result, and gives it whole. */
export async function recordResult(
  scope: CallScope,
  { call, status, note, unasked, remedy, ...outcome }: CallOutcome,
): Promise<ToolResult> {
  const ran = status === "ok" || status === "error";
  const result = ran ? outcome.result : cleanResult(outcome.result, scope.mask, false);
  const tokens = Math.max(scope.resultTokens, (result.keep && scope.keptTokens) || 0);
  const { content, whole } = trimResult(call.id, result.content, tokens);
  if (whole !== undefined) await scope.journal.log.putResult(call.id, whole);
  const logged = await storeFiles(content, scope.journal.log, call.parent === undefined);
  const app = ran ? await storeApp(scope.journal.log, result) : undefined;

  const digest = createHash("sha1").update(JSON.stringify([call.name, call.args]));
  for (const part of result.content) digest.update(part.type === "text" ? part.text : part.data);
  const { child, denied, keep, instance, masked, spend, halt } = result;
  const isCut = whole !== undefined && call.parent === undefined;
  const files = result.files && ((isCut && result.filesIfCut) || result.files);
  const intake = await takeInResult(scope, { call, status, result });
  // The protocol has no place for a reason, so the server's own result cannot give it.
  const { reasons = [] } = scope.journal.state.calls.get(call.id) ?? {};
  const notes = [
    ...(unasked ? [UNASKED] : []),
    ...reasons.map((declined) => scope.mask(`[The ${describeDeclined(declined, "the server's question")}]`)),
    ...(note ? [`A hook adds: ${note}`] : []),
  ];
  await scope.journal.record({
    type: "finished",
    call: call.id,
    tool: call.name,
    arguments: maskValue(call.args, scope.mask),
    status,
    content: [...logged, ...notes.map((text) => textPart(text))],
    wholeBytes: whole === undefined ? undefined : Buffer.byteLength(whole),
    digest: digest.digest("base64url").slice(0, 16),
    remedy: remedy && scope.mask(remedy),
    parent: call.parent,
    ...intake,
    ...{ child, denied, keep, instance, files, masked, spend, halt, app },
  });
  return result;
}
