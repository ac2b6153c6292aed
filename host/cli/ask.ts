import { formatRule } from "../../config/rule-text.ts";
import type { Config } from "../../config/types.ts";
import type { JsonObject } from "../core/content.ts";
import type { Answer, Approval, Elicitation, Question } from "../core/question.ts";
import { previewCall } from "../preview/call.ts";
import { fieldsOf } from "./form.ts";
import { paint, readLine, report, visible } from "./terminal.ts";

/** Puts a question to the person at the terminal. The end of input is a no. */
export function askOnTerminal(question: Question, config: Config, signal: AbortSignal): Promise<Answer> {
  return question.kind === "approval" ? askApproval(question, config, signal) : askForServer(question, signal);
}

async function askApproval(approval: Approval, config: Config, signal: AbortSignal): Promise<Answer> {
  const { tool, reason, grant, always } = approval;
  const preview = await previewCall(approval, config);
  const lines = visible(preview.text).split("\n");
  const shown = lines.map((line) => `  ${preview.kind === "diff" ? paintDiffLine(line) : line}`);
  process.stderr.write(
    `${paint("bold", `${visible(tool)} needs approval.`)} ${visible(reason)}\n${shown.join("\n")}\n`,
  );
  if (grant) report("info", `${always ? "s and a allow" : "s allows"} this rule: ${formatRule(grant.rule)}`);
  const choices = [
    "[y]es",
    "[n]o (a reason may follow)",
    grant && "yes for this [s]ession",
    grant && always && "[a]lways",
  ];
  for (;;) {
    const typed = await readLine(`Allow it? ${choices.filter(Boolean).join(", ")}: `, signal);
    if (!typed) return { accept: false };
    if (/^y(es)?$/i.test(typed)) return { accept: true };
    if (grant && /^s(ession)?$/i.test(typed)) return { accept: true, scope: "session" };
    if (grant && always && /^a(lways)?$/i.test(typed)) return { accept: true, scope: "always" };
    const refusal = /^no?\b[\s,:]*(.*)$/i.exec(typed);
    if (refusal) return { accept: false, reason: refusal[1] || undefined };
  }
}

function paintDiffLine(line: string): string {
  return line.startsWith("+") ? paint("green", line) : line.startsWith("-") ? paint("red", line) : line;
}

async function askForServer(question: Elicitation, signal: AbortSignal): Promise<Answer> {
  const agrees = async (prompt: string) => /^y(es)?$/i.test((await readLine(`${prompt} [y/N] `, signal)) ?? "");
  report("info", `The server "${question.server}" asks: ${question.message}`);
  if (question.kind === "url") {
    report("info", `  ${question.url}`);
    return { accept: await agrees("Will you open this address yourself?") };
  }
  if (!(await agrees("Answer it?"))) return { accept: false };
  const content: JsonObject = {};
  for (const field of fieldsOf(question.schema)) {
    for (let fault: string | undefined = ""; fault !== undefined; ) {
      if (fault) report("info", `  ${fault}`);
      const typed = await readLine(`${visible(field.label)}: `, signal);
      if (typed === undefined) return { accept: false };
      const read = await field.read(typed);
      if (read.value !== undefined) content[field.name] = read.value;
      fault = read.fault;
    }
  }
  return { accept: true, content };
}
