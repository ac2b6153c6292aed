import type { Connection, Subscription } from "./connect/connection.ts";

/** One running server's subscriptions. It has one for a resource, however many clients follow that. */
export interface Subscriptions {
  add(uri: string, onUpdate: () => void, signal: AbortSignal): Promise<Pick<Subscription, "ended">>;
  /** The server has told of a change. */
  route(uri: string): void;
}

export function createSubscriptions(subscribe: Connection["subscribe"]): Subscriptions {
  const byUri = new Map<string, { opened: Promise<Subscription>; listeners: Set<() => void> }>();

  function open(uri: string) {
    const shared = { opened: subscribe(uri), listeners: new Set<() => void>() };
    const forget = () => byUri.get(uri) === shared && byUri.delete(uri);
    void shared.opened.then(({ ended }) => ended).then(forget, forget);
    byUri.set(uri, shared);
    return shared;
  }

  return {
    async add(uri, onUpdate, signal) {
      signal.throwIfAborted();
      const shared = byUri.get(uri) ?? open(uri);
      const listener = () => onUpdate();
      function leave(): void {
        shared.listeners.delete(listener);
        if (shared.listeners.size > 0 || byUri.get(uri) !== shared) return;
        byUri.delete(uri);
        shared.opened.then(({ close }) => close()).catch(() => {});
      }
      shared.listeners.add(listener);
      signal.addEventListener("abort", leave, { once: true });
      return shared.opened;
    },
    route(changed) {
      // A server may name a part of the resource. Clients are told only the URI that the rules let them follow.
      const followed = [...byUri].filter(([uri]) => changed === uri || changed.startsWith(uri.replace(/\/?$/, "/")));
      for (const [, { listeners }] of followed) for (const listener of listeners) listener();
    },
  };
}
