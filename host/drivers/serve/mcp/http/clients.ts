import type { Service } from "../service.ts";

/** What lasts between a client's requests: a legacy session, or all that a user does in the modern protocol. */
export interface Connection {
  service: Service;
  /** `body` is the request's JSON. The signal aborts once the response is over. */
  fetch(request: Request, body: unknown, signal: AbortSignal): Promise<Response>;
  close(): Promise<unknown>;
}

export interface Client {
  readonly id: string;
  readonly user: string;
  readonly connection: Promise<Connection>;
  /** No response of its is open. */
  isIdle(): boolean;
  /** Keeps it from expiring until the signal aborts. */
  hold(signal: AbortSignal): void;
  close(): Promise<void>;
}

/** The clients by id, with the one that was last used longest ago first. One is closed when it has been idle for `idleMs`. */
export function createClients(idleMs: number) {
  const byId = new Map<string, Client>();

  function add(id: string, user: string, connection: Promise<Connection>): Client {
    let open = 0;
    let expiry: NodeJS.Timeout | undefined;
    const client: Client = {
      id,
      user,
      connection,
      isIdle: () => open === 0,
      hold(signal) {
        clearTimeout(expiry);
        open++;
        byId.delete(id);
        byId.set(id, client);
        const release = () => {
          if (--open === 0 && byId.get(id) === client) expiry = setTimeout(client.close, idleMs).unref();
        };
        if (signal.aborted) release();
        else signal.addEventListener("abort", release, { once: true });
      },
      async close() {
        if (byId.get(id) !== client) return;
        byId.delete(id);
        clearTimeout(expiry);
        await connection.then((opened) => opened.close()).catch(() => {});
      },
    };
    byId.set(id, client);
    connection.catch(client.close);
    return client;
  }

  return { add, find: (id: string) => byId.get(id), all: () => [...byId.values()] };
}
