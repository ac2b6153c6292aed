import { render } from "preact";
import { useEffect } from "preact/hooks";
import { type Client, sessionPath } from "./client/client.ts";
import { Dashboard } from "./dashboard.tsx";
import { Alert } from "./parts.tsx";
import { reportInAddress } from "./route.ts";
import { SignIn } from "./sign-in.tsx";
import { useAction } from "./use-action.ts";
import { useSignIn } from "./use-sign-in.ts";

function App() {
  const { account, signIn, signOut } = useSignIn();
  if (account.state === "checking") return null;
  if (account.state === "out") return <SignIn error={account.error} signIn={signIn} />;
  const report = reportInAddress();
  if (report) return <Report client={account.client} session={report} />;
  return <Dashboard key={account.user} {...account} signOut={signOut} />;
}

/** A link cannot carry the token, so the page fetches the report and gives way to it. */
function Report({ client, session }: { client: Client; session: string }) {
  const { perform, error } = useAction();
  useEffect(() => {
    void perform(async () => {
      const report = await client.readText(`${sessionPath(session)}/report`);
      document.open();
      document.write(report);
      document.close();
    });
  }, [client, session]);
  return <main class="view">{error ? <Alert text={error} /> : <p class="empty">Loading the report…</p>}</main>;
}

render(<App />, document.body);
