import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../../../base/errors.ts";
import { type Client, createClient } from "./client/client.ts";
import { pause } from "./client/pause.ts";
import { readStored, writeStored } from "./client/storage.ts";
import { takeTokenFromAddress } from "./route.ts";

const RETRY_MS = 2000;
const WRONG_TOKEN =
  "The service does not accept this token. Use the link that it printed last, or ask whoever runs it.";

type Account = { state: "checking" } | { state: "out"; error?: string } | { state: "in"; client: Client; user: string };

/** A token comes from the link, from the last visit or from the form, and is stored once the service accepts it. */
export function useSignIn() {
  const [given, setGiven] = useState(() => ({ token: takeTokenFromAddress() ?? readStored("token") }));
  const [account, setAccount] = useState<Account>({ state: given.token ? "checking" : "out" });

  useEffect(() => {
    const { token } = given;
    const stopped = new AbortController();
    const show = (next: Account) => stopped.signal.aborted || setAccount(next);

    function reject(): void {
      if (readStored("token") === token) writeStored("token", "");
      show({ state: "out", error: WRONG_TOKEN });
      stopped.abort();
    }

    async function check(): Promise<void> {
      const client = createClient(token, reject);
      while (!stopped.signal.aborted) {
        try {
          const { user } = await client.readJson<{ user: string }>("v1/me");
          writeStored("token", token);
          return void show({ state: "in", client, user });
        } catch (error) {
          show({ state: "out", error: `${messageOf(error)} Trying again…` });
          await pause(RETRY_MS, stopped.signal);
        }
      }
    }

    // No header can carry other characters.
    if (/[^ -~]/.test(token)) reject();
    else if (token) void check();
    return () => stopped.abort();
  }, [given]);

  function signIn(token: string): void {
    setGiven({ token });
    if (!token) setAccount({ state: "out" });
  }

  useEffect(() => {
    addEventListener("hashchange", () => {
      const token = takeTokenFromAddress();
      if (token) signIn(token);
    });
    // To sign out in one tab is to sign out in all.
    addEventListener("storage", ({ oldValue, key }) => {
      if (oldValue && key === "maitre token" && !readStored("token")) signIn("");
    });
  }, []);

  function signOut(): void {
    writeStored("token", "");
    signIn("");
  }

  return { account, signIn, signOut };
}
