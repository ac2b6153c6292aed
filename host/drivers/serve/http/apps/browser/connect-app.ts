import type { BaseContext, CallToolResult, ContentBlock, ReadResourceResult } from "@modelcontextprotocol/client";
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";
import { messageOf } from "../../../../../base/errors.ts";
import { type JsonObject, stringifyJson } from "../../../../../base/json.ts";
import type { AppRequest, AppView } from "../wire.ts";
import { DARK, describeSurroundings, MAX_HEIGHT_PX } from "./host-context.ts";
import type { SendRequest } from "./requests.ts";

const MAX_OFFER_CHARACTERS = 100_000;
/** An app gives up on a request that shows no progress for a minute, and a person may take longer to answer. */
const PROGRESS_MS = 20_000;

/** What an app would like done in the user's name. The page only shows it. */
export type OfferKind = "link" | "message" | "context";

export interface AppHandlers {
  send: SendRequest;
  offer(kind: OfferKind, text: string): void;
  /** Hears after each request why its server gave no result, if it gave none. */
  onFault(message: string | undefined): void;
}

/** Loads an app into a frame, and answers it until the signal aborts. */
export async function connectApp(
  frame: HTMLIFrameElement,
  view: AppView,
  { send, offer, onFault }: AppHandlers,
  signal: AbortSignal,
): Promise<void> {
  const target = frame.contentWindow;
  if (!target || signal.aborted) return;
  const capabilities = {
    serverTools: {},
    serverResources: {},
    openLinks: {},
    message: { text: {} },
    updateModelContext: { text: {}, structuredContent: {} },
  };
  const hostContext = describeSurroundings(frame);
  const bridge = new AppBridge(null, { name: "maitre", version: view.version }, capabilities, { hostContext });

  async function pass(request: AppRequest, { mcpReq }: BaseContext): Promise<JsonObject> {
    const progressToken = mcpReq._meta?.progressToken;
    let progress = 0;
    const keepAlive = () =>
      progressToken !== undefined &&
      mcpReq.notify({ method: "notifications/progress", params: { progressToken, progress: ++progress } });
    const timer = setInterval(keepAlive, PROGRESS_MS);
    try {
      const { result, fault } = await send(request, mcpReq.signal);
      onFault(fault);
      return result;
    } catch (error) {
      if (!mcpReq.signal.aborted) onFault(messageOf(error));
      throw error;
    } finally {
      clearInterval(timer);
    }
  }

  function take(kind: OfferKind, text: string): Record<string, never> {
    if (text.length > MAX_OFFER_CHARACTERS) throw new Error(`It is over ${MAX_OFFER_CHARACTERS} characters.`);
    offer(kind, text);
    return {};
  }

  bridge.oncalltool = async ({ name, arguments: args }, context) =>
    (await pass({ method: "tools/call", name, arguments: args }, context)) as CallToolResult;
  bridge.onreadresource = async ({ uri }, context) => {
    const result = await pass({ method: "resources/read", uri }, context);
    if (result.contents) return result as ReadResourceResult;
    const text = textIn(result.content as ContentBlock[]);
    if (result.isError) throw new Error(text);
    return { contents: [{ uri, text }] };
  };
  bridge.onopenlink = async ({ url }) => {
    const { protocol = "", href = "" } = URL.parse(url) ?? {};
    return ["https:", "http:", "mailto:"].includes(protocol) ? take("link", href) : { isError: true };
  };
  bridge.onmessage = async ({ content }) => (textIn(content) ? take("message", textIn(content)) : { isError: true });
  bridge.onupdatemodelcontext = async ({ content, structuredContent }) =>
    take(
      "context",
      [textIn(content), structuredContent && stringifyJson(structuredContent)].filter(Boolean).join("\n"),
    );
  bridge.addEventListener("sizechange", ({ height }) => {
    if (height !== undefined) frame.style.height = `${Math.min(Math.ceil(height), MAX_HEIGHT_PX)}px`;
  });
  bridge.addEventListener("sandboxready", () => void bridge.sendSandboxResourceReady({ html: view.html }));

  const update = () => bridge.setHostContext(describeSurroundings(frame));
  const resizing = new ResizeObserver(update);
  bridge.addEventListener("initialized", async () => {
    resizing.observe(frame);
    DARK.addEventListener("change", update, { signal });
    await bridge.sendToolInput({ arguments: view.input });
    await bridge.sendToolResult({ content: [], ...view.result });
  });

  // Closing aborts the requests under way, which takes their questions back.
  addEventListener("pagehide", ({ persisted }) => persisted || void bridge.close(), { signal });
  signal.addEventListener("abort", () => {
    resizing.disconnect();
    void bridge.close();
  });
  await bridge.connect(new PostMessageTransport(target, target));
  frame.src = view.frame;
}

function textIn(blocks: ContentBlock[] = []): string {
  return blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
}
