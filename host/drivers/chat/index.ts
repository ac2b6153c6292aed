import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setCapabilities } from "@earendil-works/pi-tui";
import type { Config } from "../../../config/types.ts";
import { childController } from "../../base/abort.ts";
import { VERSION } from "../../base/package.ts";
import { count } from "../../base/units.ts";
import type { Flags } from "../../core/entries.ts";
import type { Event } from "../../core/events.ts";
import { firstTimes } from "../../core/once.ts";
import { emptyState } from "../../core/state.ts";
import type { Host } from "../../runtime/api.ts";
import { chooseModel } from "../../runtime/run-settings.ts";
import { expectFlags } from "../../runtime/sandboxed-tools.ts";
import { rememberPlace } from "../cli/sessions/state-folders.ts";
import { report } from "../cli/terminal.ts";
import { withHost } from "../cli/with-host.ts";
import { describeSpend } from "../describe.ts";
import { completeCommand } from "./commands/index.ts";
import { createCompleter } from "./input/complete.ts";
import { createDialogs } from "./input/dialogs.ts";
import { MessageEditor } from "./input/editor.ts";
import { historyFile, readHistory, remember } from "./input/history.ts";
import { handleKey } from "./input/keys.ts";
import { handleShortcut } from "./input/shortcuts.ts";
import { serveQueue } from "./jobs.ts";
import { observer } from "./observe.ts";
import { offerModel } from "./offer-model.ts";
import { readConfigText, watchConfig } from "./reload.ts";
import { Display } from "./screen/display.ts";
import { bold, cut, dim, hang, safeLine } from "./screen/text.ts";
import { type Chat, checkModel, sessionOf } from "./state.ts";
import { submit } from "./submit.ts";
import { notice } from "./view/blocks.ts";
import { isStarting, liveLines } from "./view/footer.ts";
import { replay } from "./view/replay.ts";
import { createTranscript } from "./view/transcript.ts";

const FRAME_MS = 100;

/** What a chat begins with: a first message and its attachments, or a stored session. */
export interface Opening {
  message?: string;
  attach?: string[];
  session?: string;
}

/** Talks with the user on the terminal until they leave. */
export async function chatOnTerminal(config: Config, flags: Flags, opening: Opening): Promise<void> {
  chooseModel(config, flags); // A mistyped flag is a usage error, and opens nothing.
  const attach = opening.attach?.map((name) => (existsSync(name) ? resolve(name) : name));
  process.chdir(config.workspace); // Paths that are typed are the workspace's, also in a resumed session.
  rememberPlace(config);
  // A link shows where it leads, and nothing is asked of tmux.
  setCapabilities({ images: null, trueColor: false, hyperlinks: false });
  let observe: ReturnType<typeof observer> | undefined;
  await withHost(
    config,
    async (host, interrupt) => {
      expectFlags(host, flags);
      for (const server of host.servers) if (server.sandbox) void server.list();
      const display = new Display();
      const chat = createChat(host, display, flags, interrupt);
      observe = observer(chat);
      display.start();
      const ticker = setInterval(() => isAnimated(chat) && chat.redraw(), FRAME_MS);
      try {
        await converse(chat, { ...opening, attach });
      } finally {
        clearInterval(ticker);
        await display.terminal.drainInput(200, 20);
        display.stop();
      }
      const { replies, spend } = chat.state;
      if (sessionOf(chat))
        report(
          "info",
          `\n${count(replies, "turn")} · ${describeSpend(spend)}\nTo carry on: maitre chat --resume ${sessionOf(chat)}`,
        );
    },
    { observe: (session, entry) => observe?.(session, entry), askAboutHosts: true },
  );
}

function isAnimated({ work, dialogs, host }: Chat): boolean {
  return (work !== undefined && !dialogs.isOpen()) || host.servers.some((server) => isStarting(server.status()));
}

function createChat(host: Host, display: Display, flags: Flags, interrupt: AbortSignal): Chat {
  const editor = new MessageEditor(display);
  const redraw = () => display.requestRender();
  const print: Chat["print"] = (block) => display.print(block);
  const isNew = firstTimes();
  const text = readConfigText(host.config);
  const chat: Chat = {
    host,
    editor,
    flags,
    resumedFlags: {},
    print,
    redraw,
    dialogs: createDialogs(redraw, () => editor.getText() !== ""),
    transcript: createTranscript(print),
    queue: [],
    shellOutput: [],
    model: { name: "" },
    state: emptyState(),
    configText: { applied: text, seen: text },
    closing: childController(interrupt),
    warn: (event) => isNew(event) && print(notice("warning", event.message)),
  };
  editor.setAutocompleteProvider(createCompleter(host, (word) => completeCommand(chat, word)));
  for (const message of readHistory(historyFile(host.config))) editor.addToHistory(message);
  display.live = (width) => liveLines(chat, width);
  display.onKey = (data) => handleShortcut(chat, display, data) || handleKey(chat, display, data);
  return chat;
}

async function converse(chat: Chat, { message, attach, session }: Opening): Promise<void> {
  const { host, editor, print } = chat;
  print((width) => [
    cut(`${bold("maitre")} ${dim(`${VERSION} · ${safeLine(host.config.workspace)}`)}`, width),
    ...hang("", dim("/help for commands · @ attaches a file · ! runs a command · esc interrupts"), width),
  ]);
  if (session) await replay(chat, session);
  // If there is no key, another model is offered before any first message is sent.
  chat.priorityJob = {
    text: "",
    perform: (signal) => checkModel(chat).catch((error) => offerModel(chat, error, signal)),
  };
  for (const server of host.servers) showHostEvent(chat, { type: "server", ...server.status() });
  host.listen((event) => showHostEvent(chat, event));
  process.stdin.once("end", () => chat.closing.abort());

  const { wake, done } = serveQueue(chat);
  watchConfig(chat, wake);
  let attached = attach;
  editor.onSend = (text) => {
    if (text === "") return;
    editor.addToHistory(text);
    remember(host.config, text);
    submit(chat, text, attached);
    if (!/^[/!]/.test(text)) attached = undefined;
    wake();
  };
  if (message) editor.onSend(message);
  return done;
}

function showHostEvent(chat: Chat, event: Event): void {
  if (event.type === "warning") chat.warn(event);
  if (event.type === "server" && event.message) chat.print(notice("warning", event.message));
  chat.redraw();
}
