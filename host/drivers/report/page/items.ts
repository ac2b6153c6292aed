import { formatRule } from "../../../../config/edit/rule-text.ts";
import { oneLine } from "../../../base/clip.ts";
import { count } from "../../../base/units.ts";
import { textOf } from "../../../core/content.ts";
import type { InputEntry, StopReason } from "../../../core/entries.ts";
import { replyText } from "../../../core/history.ts";
import { compactionEvent } from "../../../core/to-events.ts";
import { promptTokens } from "../../../core/usage.ts";
import { describeSpend, formatTokens } from "../../describe.ts";
import { callsInside, countProblems } from "../problems.ts";
import type { SessionTimeline, TimelineItem, TimelineTurn } from "../timeline.ts";
import { timelineSpend } from "../totals.ts";
import { callView, problemBadges } from "./call.ts";
import { anchor, cacheHits, formatDuration, formatMoney, formatTime } from "./format.ts";
import { type Content, collapsible, type Html, html, textBlock } from "./html.ts";

/** In a longer session the turns are closed at first. */
const OPEN_TURNS = 30;

const SOURCES: Record<InputEntry["source"], string> = {
  user: "Prompt",
  memory: "Project memory",
  hook: "From a hook",
  cut: "Asked to carry on a cut reply",
  stuck: "Warned about repeating itself",
  dropped: "The last prompt was dropped",
  note: "Note",
  permissions: "Mode and permissions",
};

const ENDINGS: Record<TimelineTurn["reply"]["stop"], string | undefined> = {
  end: undefined,
  cut: "The reply was cut off at the output limit.",
  window: "The reply was cut off at the context window.",
  pause: "The model paused, and asked to go on.",
  refusal: "The model refused.",
  unknown: "The model stopped for an unknown reason.",
  interrupted: "The reply was interrupted.",
};

const TONES: Partial<Record<StopReason, "good" | "warn">> = { completed: "good", waiting: "warn" };

export function timelineView(timeline: SessionTimeline): Html {
  const { part } = timeline;
  const items = isApp(timeline) ? timeline.items.filter((item) => !isPause(item)) : timeline.items;
  const more = part && part.number < part.of && event("plain", "Continued", `in part ${part.number + 1}.`);
  return html`<div class="story">${items.map((item) => itemView(timeline, item))}${more || endingView(timeline)}</div>`;
}

function isApp({ session }: SessionTimeline): boolean {
  return session?.direct === true && session.parent !== undefined;
}

/** An app's log is closed whenever the app is idle, so where it stops says nothing of the app. */
function isPause(item: TimelineItem): boolean {
  return (item.type === "stop" && item.reason === "completed") || (item.type === "resumed" && !item.crashed);
}

function endingView(timeline: SessionTimeline): Content {
  const { damage, stop, session } = timeline;
  if (damage) return event("bad", "Damaged", damage);
  if (stop || isApp(timeline)) return undefined;
  return session?.direct
    ? event("plain", "Open", "The log ends here. The client can still make calls, unless its maitre has died.")
    : event("warn", "Unfinished", "The log ends here. The run is still going, or its process died.");
}

function childView(child: SessionTimeline): Html {
  if (child.session?.direct) return html`<h4>App <small>${child.id}</small></h4>${timelineView(child)}`;
  const facts = [count(child.turns.length, "turn"), describeSpend(timelineSpend(child)), child.id];
  return html`<h4>Subagent ${child.agent} <small>${facts.join(" · ")}</small></h4>${timelineView(child)}`;
}

function event(tone: "plain" | "good" | "warn" | "bad" | "prompt", title: string, body: Content, id?: string): Html {
  const attributes = [id && html` id="${id}"`, tone === "bad" && html` data-problem`];
  return html`<div class="event ${tone}"${attributes}><b>${title}</b> ${body}</div>`;
}

/** Text of the session's own, which the filter searches, among the page's words. */
function said(text: string | undefined): Html {
  return html`<span class="said">${text}</span>`;
}

function itemView(timeline: SessionTimeline, item: TimelineItem): Content {
  const id = anchor(timeline, item);
  switch (item.type) {
    case "turn":
      return turnView(timeline, item);
    case "input": {
      const text = textBlock(textOf(item.parts), "prose");
      if (item.source === "memory" || item.source === "permissions")
        return html`<div class="event plain">${collapsible(SOURCES[item.source], text)}</div>`;
      return event(item.source === "user" ? "prompt" : "warn", SOURCES[item.source], text, id);
    }
    case "settings": {
      const tools = item.tools.map(({ name, description }) => `${name}: ${oneLine(description, 160)}`).join("\n");
      const title = `System prompt and ${count(item.tools.length, "tool")}`;
      return html`<div class="event plain">${collapsible(title, [textBlock(item.system, "prose"), tools && textBlock(tools)])}</div>`;
    }
    case "retry": {
      const next = item.fallback ? `Fell back to ${item.fallback}.` : `Retry after ${formatDuration(item.delayMs)}.`;
      return event("bad", "Request failed", [said(item.message), html` <small>${next}</small>`], id);
    }
    case "compaction": {
      const { before, after, summary, spend } = item;
      const ways = {
        stubs: "clearing old results",
        summary: "summarising old turns",
        messages: "cutting long messages",
      };
      const how = ways[compactionEvent(item).tier];
      const cost = spend ? `, at a cost of ${formatMoney(spend.cost)}` : "";
      const sizes = `From ${formatTokens(before)} to ${formatTokens(after)} tokens, by ${how}${cost}.`;
      return event("warn", "Compaction", [sizes, summary && collapsible("Summary", textBlock(summary, "prose"))], id);
    }
    case "grant":
      return event(
        "plain",
        "Allowed from here on",
        html`<code>${item.grant.server}: ${formatRule(item.grant.rule)}</code>`,
      );
    case "resumed":
      return event(
        item.crashed ? "bad" : "plain",
        item.crashed ? "Resumed after a crash" : "Resumed",
        formatTime(item.at),
      );
    case "lost": {
      const calls = item.calls.map((call) => callView(timeline, call, childView));
      if (timeline.session?.direct)
        return event("plain", timeline.session.parent ? "Calls of the app" : "Calls of the client", calls);
      return event("warn", "Calls without a reply", [
        "They began while it streamed, and the model has not seen their results.",
        calls,
      ]);
    }
    case "stop":
      return event(TONES[item.reason] ?? "bad", `Stopped: ${item.reason}`, said(item.message), id);
  }
}

function turnView(timeline: SessionTimeline, turn: TimelineTurn): Html {
  const { number, reply, why, calls } = turn;
  const { usage, stop, detail } = reply;
  const tools = [...new Set(calls.map((call) => call.tool))].join(", ");
  const problems = countProblems(calls.flatMap((call) => [call, ...callsInside(call)]));
  const blocks = reply.blocks.map((block) => {
    if (block.type === "call" || block.text.trim() === "") return undefined;
    const text = textBlock(block.text, "prose");
    return block.type === "thinking" ? collapsible("Thinking", text) : text;
  });
  const { turns } = timeline;
  const open = turns.length <= OPEN_TURNS || turn === turns.at(-1);
  const previous = turns[number - (turns[0]?.number ?? 1) - 1] ?? turn;
  return html`<details class="turn" id="${anchor(timeline, turn)}"${open && html` open`}${stop !== "end" && html` data-problem`}>
    <summary>
      <span class="number">${number}</span>
      <span class="why">${why.length > 0 && html`<small>after</small>`}${why.map(({ kind, text }) => html`<span class="badge ${kind}">${text}</span>`)}</span>
      <span class="gist"><b>${tools}</b> ${oneLine(replyText(reply), 160)}</span>
      ${problemBadges(problems)}
      <span class="figures">
        <span class="figure">${formatDuration(reply.ms)}</span>
        <span class="figure">${formatTokens(promptTokens(usage))} in</span>
        <span class="figure wide">${cacheHits(usage)} cached</span>
        <span class="figure">${formatTokens(usage.output)} out</span>
        <span class="figure">${formatMoney(reply.cost)}</span>
      </span>
    </summary>
    <div class="body">
      ${reply.model !== previous.reply.model && html`<p class="note">By ${reply.model}</p>`}
      ${blocks}
      ${ENDINGS[stop] && html`<p class="note">${ENDINGS[stop]} ${said(detail)}</p>`}
      ${calls.map((call) => callView(timeline, call, childView))}
    </div>
  </details>`;
}
