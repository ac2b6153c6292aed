import { formatRule } from "../../../config/edit/rule-text.ts";
import type { Config } from "../../../config/types.ts";
import { escapeControls } from "../../base/escape-controls.ts";
import type { JsonObject } from "../../base/json.ts";
import type { Mode } from "../../core/mode.ts";
import type { Answer, Approval, Elicitation, Question } from "../../core/question.ts";
import { isWorkspaceGrant } from "../../gate/rules/grant-kind.ts";
import { describePrefix, editPrefix } from "../prefix.ts";
import { previewCall } from "../preview/call.ts";
import { type FormField, formFields } from "./form.ts";
import { confirm, paint, readLine, report } from "./terminal.ts";

/** Puts a question to the person at the terminal. The end of input is a no. With `setMode`, they can allow all edits. */
export function askOnTerminal(
  question: Question,
  config: Config,
  signal: AbortSignal,
  setMode?: (mode: Mode) => void,
): Promise<Answer> {
  return question.kind === "approval"
    ? askApproval(question, config, signal, setMode)
    : askForServer(question, onTerminal(signal));
}

async function askApproval(
  approval: Approval,
  config: Config,
  signal: AbortSignal,
  setMode?: (mode: Mode) => void,
): Promise<Answer> {
  const { tool, reason, grant, always } = approval;
  const wide = approval.prefix && isWorkspaceGrant(approval.prefix) ? approval.prefix : undefined;
  const prefix = wide ? undefined : approval.prefix;
  const mode = setMode && approval.unaskedIn;
  const heading = paint("bold", `${escapeControls(tool)} needs approval.`);
  process.stderr.write(`${heading} ${escapeControls(reason)}\n${await showCall(approval, config)}\n`);
  if (grant) report("info", `The rule for "session"${always ? ' or "always"' : ""}: ${formatRule(grant.rule)}`);
  const choices = [
    "[y]es",
    "[n]o (a reason may follow)",
    grant && "yes for this [s]ession",
    grant && always && "[a]lways",
    mode && "all [e]dits for this session",
    prefix && `the [p]refix ${escapeControls(describePrefix(prefix))} for this session`,
    wide && "this tool anywhere in the [w]orkspace for this session",
  ];
  for (;;) {
    const typed = await readLine(`Allow it? ${choices.filter(Boolean).join(", ")}: `, signal);
    if (!typed) return { accept: false };
    if (/^y(es)?$/i.test(typed)) return { accept: true };
    if (grant && /^s(ession)?$/i.test(typed)) return { accept: true, scope: "session" };
    if (grant && always && /^a(lways)?$/i.test(typed)) return { accept: true, scope: "always" };
    if (mode && /^e(dits)?$/i.test(typed)) {
      setMode(mode);
      return { accept: true };
    }
    if (wide && /^w(orkspace)?$/i.test(typed)) return { accept: true, scope: "session", grant: wide };
    if (prefix && /^p(refix)?$/i.test(typed)) {
      const edited = await editPrefix(prefix, async (pattern) => {
        const other = await readLine(`Press Enter for ${escapeControls(pattern)}, or type another: `, signal);
        return other === "" ? pattern : other;
      });
      return edited ? { accept: true, scope: "session", grant: edited } : { accept: false };
    }
    const refusal = /^no?\b[\s,:]*(.*)$/i.exec(typed);
    if (refusal) return { accept: false, reason: refusal[1] || undefined };
    if (!/^(s|session|a|always)$/i.test(typed)) continue;
    report("info", grant ? "An ask rule matches, and would still win." : "No rule can allow just this call.");
  }
}

/** What a call will do, as indented lines for stderr. */
export async function showCall(approval: Approval, config: Config): Promise<string> {
  const { kind, text } = await previewCall(approval, config);
  return text
    .split("\n")
    .map((line) => `  ${kind === "diff" ? paintDiffLine(line) : line}`)
    .join("\n");
}

function paintDiffLine(line: string): string {
  if (line.startsWith("+")) return paint("green", line);
  return line.startsWith("-") ? paint("red", line) : line;
}

/** The ways to put a server's question to a person. `line` gives nothing if they give up. */
interface Interview {
  say(text: string): void;
  agrees(question: string): Promise<boolean>;
  line(label: string): Promise<string | undefined>;
}

function onTerminal(signal: AbortSignal): Interview {
  return {
    say: (text) => report("info", text),
    agrees: (question) => confirm(question, signal),
    line: (label) => readLine(`${escapeControls(label)}: `, signal),
  };
}

export async function askForServer(question: Elicitation, interview: Interview): Promise<Answer> {
  const { say, agrees } = interview;
  const asks = `The server "${question.server}" asks: ${question.message}`;
  say(question.kind === "url" ? `${asks}\n  ${question.url}` : asks);
  if (question.kind === "url") return { accept: await agrees("Will you open this address yourself?") };
  const fields = formFields(question.schema);
  if (!(await agrees(fields.length > 0 ? "Answer it?" : "Do you agree?"))) return { accept: false };
  const content: JsonObject = {};
  for (const field of fields) {
    const filled = await fillIn(field, interview);
    if (!filled) return { accept: false };
    if (filled.value !== undefined) content[field.name] = filled.value;
  }
  return { accept: true, content };
}

/** Asks until what is typed fits the field. It gives nothing if the person gives up. */
async function fillIn(field: FormField, { say, line }: Interview): Promise<{ value?: unknown } | undefined> {
  for (;;) {
    const typed = await line(field.label);
    if (typed === undefined) return undefined;
    const { value, fault } = await field.read(typed);
    if (fault === undefined) return { value };
    say(`  ${fault}`);
  }
}
