import { Alert } from "./parts.tsx";
import { tokenInLink } from "./route.ts";

export function SignIn({ error, signIn }: { error: string | undefined; signIn(token: string): void }) {
  function submit(event: Event & { currentTarget: HTMLFormElement }): void {
    event.preventDefault();
    const pasted = String(new FormData(event.currentTarget).get("token")).trim();
    signIn(tokenInLink(pasted) ?? pasted.replace(/^Bearer\s+/i, ""));
  }

  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={submit}>
        <img src="assets/icon.svg" alt="" width={40} height={40} />
        <h1>Sign in to maitre</h1>
        {/* A password manager files the token under this name. */}
        <input hidden autocomplete="username" value="maitre" />
        <label class="field">
          Token
          <input ref={focus} name="token" type="password" autocomplete="current-password" required />
        </label>
        <small>Paste your token, or the link that the service printed when it started.</small>
        <Alert text={error} />
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}

function focus(input: HTMLInputElement | null): void {
  input?.focus();
}
