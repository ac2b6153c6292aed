import { oneLine } from "../../../base/clip.ts";
import { isObject, type JsonObject, parseJson, stringifyJson } from "../../../base/json.ts";
import { count, formatBytes } from "../../../base/units.ts";
import { textOf } from "../../../core/content.ts";
import type { DecisionEntry, FinishedEntry } from "../../../core/entries.ts";
import { describeCall, formatTokens } from "../../describe.ts";
import { callsInside, countProblems, type Problems } from "../problems.ts";
import { hasFailed, runningTime, type SessionTimeline, type TimelineCall } from "../timeline.ts";
import { anchor, formatDuration, formatMoney } from "./format.ts";
import { type Content, collapsible, type Html, html, textBlock } from "./html.ts";

const DECIDERS: Record<DecisionEntry["by"], string> = {
  rule: "by a rule",
  hook: "by a hook",
  user: "by the user",
  client: "by the client",
  flag: "by --on-ask",
  default: "with nobody to ask",
};

const UNJUDGED: Partial<Record<FinishedEntry["status"], string>> = {
  invalid: "Not judged: the call was invalid.",
  not_started: "Not judged: the call was never started.",
};

function argumentsOf({ finished, started, decision }: TimelineCall): JsonObject | undefined {
  return (finished ?? started ?? decision)?.arguments;
}

/** The arguments on one line. */
export function summariseArguments(call: TimelineCall): string {
  return describeCall("", argumentsOf(call) ?? {}) || oneLine(call.block?.input ?? "", 160).replace(/^{}$/, "");
}

export function callView(
  timeline: SessionTimeline,
  call: TimelineCall,
  childView: (child: SessionTimeline) => Html,
): Html {
  const { decision, finished, nested, child, started } = call;
  const waits = call.questions.some(({ answer }) => !answer);
  const status = finished?.status ?? (waits ? "waiting" : "unfinished");
  const inside = countProblems(callsInside(call));
  // A subagent's log may be gone.
  if (!child) inside.denied ||= finished?.denied?.length ?? 0;
  const isMixed = inside.failed + inside.denied > 0;
  return html`<details class="call" id="${anchor(timeline, call)}"${(hasFailed(call) || isMixed) && html` data-problem`}>
    <summary>
      <span class="badge ${status === "ok" && isMixed ? "warn" : status}">${status.replace("_", " ")}</span>
      ${problemBadges(inside, " inside")}
      <span class="gist"><b>${call.tool}</b> ${summariseArguments(call)}</span>
      <span class="verdict">${decision && shortVerdict(decision)}</span>
      <span class="figure">${started && formatDuration(runningTime(call))}</span>
    </summary>
    <div class="body">
      <h4>Verdict</h4><p>${verdictView(call)}</p>
      ${finished?.labels && html`<p class="note">Labels: ${finished.labels.join(", ") || "none"}.</p>`}
      ${call.questions.map((question) => questionView(question, call))}
      ${argumentsView(call)}
      ${nested.length > 0 && [html`<h4>It made ${count(nested.length, "call")}</h4>`, nested.map((inner) => callView(timeline, inner, childView))]}
      ${child ? childView(child) : missingChildView(call)}
      ${finished ? resultView(call, finished) : html`<p class="note">The log holds no result.</p>`}
    </div>
  </details>`;
}

function missingChildView({ childLeftOut, finished }: TimelineCall): Content {
  if (childLeftOut) return html`<p class="note">For its subagent: <code>maitre report ${childLeftOut}</code></p>`;
  return finished?.child && html`<p class="note">The log of its subagent, ${finished.child}, is gone.</p>`;
}

export function problemBadges({ failed, denied }: Problems, where = ""): Content {
  return [
    failed > 0 && html`<span class="badge error">${failed} failed${where}</span>`,
    denied > 0 && html`<span class="badge denied">${denied} denied${where}</span>`,
  ];
}

function shortVerdict({ verdict, by, rule = "" }: DecisionEntry): string {
  if (by !== "rule") return `${verdict} ${DECIDERS[by]}`;
  return rule.startsWith(`${verdict}:`) ? rule : `${verdict} · ${rule}`;
}

function verdictView({ decision, finished }: TimelineCall): Content {
  if (!decision) return (finished && UNJUDGED[finished.status]) ?? "None was reached.";
  const { verdict, by, rule, line } = decision;
  return [
    html`<b>${verdict === "allow" ? "Allowed" : "Denied"}</b> ${DECIDERS[by]}`,
    rule && html`${by === "rule" ? ":" : ", under"} <code>${rule}</code>`,
    line !== undefined && ` (line ${line})`,
    finished?.remedy && html`. To allow it: <code>${finished.remedy}</code>`,
  ];
}

function questionView({ asked: { question }, answer }: TimelineCall["questions"][number], call: TimelineCall): Html {
  const asked = question.kind === "approval" ? question.reason : `${question.server} asks: ${question.message}`;
  const given = answer?.answer;
  const detail = given?.accept ? given.content && stringifyJson(given.content) : given?.reason;
  const unanswered = call.finished ? "It was not answered." : "No answer yet.";
  const no = answer?.by === "client" ? "The client declined" : "No";
  const said = given ? `${given.accept ? "Yes" : no}${detail ? `: ${detail}` : "."}` : unanswered;
  return html`<p class="note said">${asked} <b>${said}</b></p>`;
}

function argumentsView(call: TimelineCall): Content {
  const written = call.block?.input.trim() || "{}";
  const json = parseJson(written);
  const parsed = isObject(json) ? json : undefined;
  const args = argumentsOf(call) ?? parsed ?? {};
  const pairs = Object.entries(args).map(([name, value]) => {
    const text = typeof value === "string" ? value : stringifyJson(value, null, 2);
    return html`<dt>${name}</dt><dd>${textBlock(text)}</dd>`;
  });
  const differs = call.block && stringifyJson(parsed) !== stringifyJson(args);
  return [
    html`<h4>Arguments <small>${call.id}</small></h4>`,
    pairs.length > 0 ? html`<dl>${pairs}</dl>` : html`<p class="note">None.</p>`,
    differs && collapsible(`As the model wrote its call to ${call.block?.name}`, textBlock(written)),
  ];
}

function resultView(
  { resultCost, whole, clipped }: TimelineCall,
  { content, wholeBytes, parent }: FinishedEntry,
): Content {
  const own = resultCost ? "Result as the model saw it" : "Result";
  const title = parent && parent !== "direct" ? "Result, for the call that made this one" : own;
  const weight =
    resultCost &&
    `about ${formatTokens(resultCost.tokens)} tokens in ${count(resultCost.requests, "request")}, cost ${formatMoney(resultCost.cost)}`;
  const seen = html`<h4>${title} <small>${weight}</small></h4>${textBlock(textOf(content))}`;
  if (wholeBytes === undefined) return seen;
  const size = formatBytes(wholeBytes);
  if (whole === undefined) return [seen, html`<p class="note">The whole result (${size}) is no longer stored.</p>`];
  const name = clipped
    ? `Start and end of the whole result (${size}, too large for this page)`
    : `Whole result (${size})`;
  return [seen, collapsible(name, textBlock(whole))];
}
