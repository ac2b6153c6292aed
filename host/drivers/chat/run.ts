import { unlessAborted } from "../../base/abort.ts";
import { type Part, textPart } from "../../core/content.ts";
import type { Event, RunResult } from "../../core/events.ts";
import type { Asker } from "../../core/question.ts";
import { offerToCarryOut } from "./modes.ts";
import { notify, notifyIfSlow } from "./notify.ts";
import { readConfigText } from "./reload.ts";
import { type Chat, sessionOf } from "./state.ts";
import { notice, userMessage } from "./view/blocks.ts";

const CARRY_OUT = "Carry out the plan.";

/** One run of the chat's session. Without a prompt it goes on from where it stopped. */
export async function runInChat(chat: Chat, prompt: Part[] | undefined, signal: AbortSignal): Promise<void> {
  const { host, transcript, configText } = chat;
  let ruleIsBeingSaved = false;
  const ask: Asker = async (question, context) => {
    notify(chat, "needs your answer");
    const answer = await (await import("./ask.ts")).askInChat(chat, question, context.call, context.signal);
    // A rule that "always" writes is in force already, so that edit is not one to offer.
    ruleIsBeingSaved = answer.accept && answer.scope === "always" && readConfigText(host.config) === configText.applied;
    return answer;
  };
  function onEvent(event: Event): void {
    if (ruleIsBeingSaved && event.type === "call") {
      configText.applied = readConfigText(host.config);
      configText.seen = configText.applied;
      ruleIsBeingSaved = false;
    }
    if (event.type === "warning") chat.warn(event);
    transcript.tell(event);
    chat.redraw();
  }
  // The user may have mended what a required server failed on, and the run cannot do without it.
  const failed = host.servers.filter((server) => !server.optional && server.status().status === "failed");
  if (failed.length > 0) await unlessAborted(Promise.all(failed.map((server) => server.restart())), signal);
  const live = { inbox: () => takeMessages(chat), chosenMode: () => chat.flags.mode };
  const options = { session: sessionOf(chat), chat: true, signal, ask, onEvent, ...live };
  const [{ seq }, shellOutput] = [chat.state, prompt ? chat.shellOutput.splice(0) : []];
  let result: RunResult | undefined;
  try {
    result = await host.sessions.start(prompt && [...prompt, ...shellOutput], { ...chat.flags, ...options }).result;
  } finally {
    // Nothing was stored, as when there is no key, so the output waits for the next message.
    if (chat.state.seq === seq) chat.shellOutput.unshift(...shellOutput);
    transcript.close();
    notifyIfSlow(chat);
    // What was queued may no longer be wanted, so the user decides.
    if (result?.stop !== "completed") chat.editor.restore(chat.queue.splice(0).map(({ text }) => text));
  }
  if (result.stop !== "completed") return chat.print(describeEnding(result));
  if (!(await offerToCarryOut(chat, signal))) return;
  chat.print(userMessage(CARRY_OUT));
  await runInChat(chat, [textPart(CARRY_OUT)], signal);
}

/** The messages at the head of the queue. One behind a command waits for that command. */
function takeMessages({ queue, shellOutput }: Chat): Part[][] {
  const taken: Part[][] = [];
  for (let job = queue[0]; job?.parts; job = queue[0]) {
    queue.shift();
    job.echo?.();
    taken.push([...job.parts, ...shellOutput.splice(0)]);
  }
  return taken;
}

function describeEnding({ stop, error = "The run stopped.", session }: RunResult) {
  if (stop === "interrupted") return notice("warning", "Interrupted. Say what to do instead, or /continue.");
  if (stop === "waiting") return notice("warning", `Waiting for an answer. To give it: maitre approve ${session}`);
  if (stop === "server_failed") return notice("error", `${error}\nMend it, and /continue starts it again.`);
  const final = stop === "hook_stopped" || stop === "refused" || stop === "denied";
  return notice("error", `${error} (${stop})${final ? "" : "\n/continue carries on."}`);
}
