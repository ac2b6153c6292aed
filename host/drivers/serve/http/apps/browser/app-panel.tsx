import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../../../base/errors.ts";
import type { JsonObject } from "../../../../../base/json.ts";
import { sessionPath } from "../../page/browser/client/client.ts";
import { usePage } from "../../page/browser/context.ts";
import { Alert } from "../../page/browser/parts.tsx";
import { Exact } from "../../page/browser/text/exact.tsx";
import type { AppView } from "../wire.ts";
import { AppQuestionCard, type OpenQuestion } from "./app-question.tsx";
import type { OfferKind } from "./connect-app.ts";
import { OfferList, type Offers } from "./offers.tsx";
import { type AskPerson, createSender } from "./requests.ts";

interface Props {
  session: string;
  call: string;
  tool: string;
  /** Puts a text in the box for the reply. */
  propose(text: string): void;
}

/** A call's app, in a border that sets it apart from the page. Closing it ends it. */
export function AppPanel(props: Props) {
  const [isOpen, setOpen] = useState(true);
  return (
    <section class="app" aria-label={`App of ${props.tool}`}>
      <header>
        <small>
          App of <Exact text={props.tool} />
        </small>
        <button type="button" class="quiet" onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Close app" : "Open app"}
        </button>
      </header>
      {isOpen && <RunningApp {...props} />}
    </section>
  );
}

function RunningApp({ session, call, tool, propose }: Props) {
  const { client, announce } = usePage();
  const frame = useRef<HTMLIFrameElement>(null);
  const above = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<AppView>();
  const [open, setOpen] = useState<OpenQuestion>();
  const [offers, setOffers] = useState<Offers>({});
  const [fault, setFault] = useState<string>();
  const offer = (kind: OfferKind, text?: string) => setOffers((others) => ({ ...others, [kind]: text }));

  const ask: AskPerson = (question, signal) =>
    new Promise<JsonObject | undefined>((answer) => {
      signal.addEventListener("abort", () => answer(undefined));
      setOpen({ question, answer });
      announce(`The app of ${tool} waits for your answer.`);
    }).finally(() => setOpen(undefined));

  const onFault = (message?: string) => setFault(message && `A call of this app failed. ${message}`);

  async function start(element: HTMLIFrameElement, signal: AbortSignal): Promise<void> {
    const path = `${sessionPath(session)}/apps/${encodeURIComponent(call)}`;
    const [read, { connectApp }] = await Promise.all([client.readJson<AppView>(path), import("./connect-app.ts")]);
    setView(read);
    await connectApp(element, read, { send: createSender(client, path, ask), offer, onFault }, signal);
  }

  // A long session may hold many apps, so each starts only once it is in view.
  useEffect(() => {
    const element = frame.current;
    if (!element) return;
    const running = new AbortController();
    const observer = new IntersectionObserver((seen) => {
      if (!seen.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      start(element, running.signal).catch((error) => setFault(`The app cannot be shown. ${messageOf(error)}`));
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
      running.abort();
    };
  }, []);

  // Whoever works at the foot of a tall app would not see that it waits.
  useEffect(() => {
    if (open && document.activeElement === frame.current) above.current?.scrollIntoView({ block: "nearest" });
  }, [open]);

  function accept(kind: OfferKind, text: string): void {
    propose(kind === "context" ? `The app of ${tool} says:\n${text}` : text);
    offer(kind, undefined);
  }

  // A question stands above the frame, where the app's own height cannot move it.
  return (
    <>
      <div ref={above} class="stack">
        {open && <AppQuestionCard key={open.question.id} {...open} />}
      </div>
      <iframe ref={frame} title={`App of ${tool}`} sandbox="allow-scripts allow-forms" allow="clipboard-write *" />
      <div class="stack">
        <Alert text={fault} />
        <OfferList offers={offers} accept={accept} />
        {view?.granted[0] && <small>It may reach {view.granted.join(", ")}.</small>}
        {view?.refused[0] && (
          <small>
            It is kept from <Exact text={view.refused.join(", ")} />.
          </small>
        )}
      </div>
    </>
  );
}
