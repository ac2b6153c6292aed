import type { Relay } from "../../core/relay.ts";
import type { Copy } from "./copies.ts";

interface Access {
  /** Waits for the session's own copy, and gives nothing after an abort. */
  take(signal: AbortSignal): Promise<Copy | undefined>;
  /** A copy that holds nothing of another session's, if there is one at hand. */
  peek(): Copy | undefined;
}

/** The relay of the session's own copy. Most clients list as they connect, so that alone takes none if it need not. */
export function leaseRelay(first: Relay, { take, peek }: Access): Relay {
  async function relayFor(signal: AbortSignal, atHand?: Copy): Promise<Relay> {
    const relay = (atHand ?? (await take(signal)))?.server.relay;
    if (!relay) throw signal.reason;
    return relay;
  }
  return {
    toolNames: first.toolNames,
    list: async (key, signal) => (await relayFor(signal, peek())).list(key, signal),
    getPrompt: async (args, context) => (await relayFor(context.signal)).getPrompt(args, context),
    complete: async (params, signal) => (await relayFor(signal)).complete(params, signal),
    subscribe: async (uri, onUpdate, signal) => (await relayFor(signal)).subscribe(uri, onUpdate, signal),
  };
}
