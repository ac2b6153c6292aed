import { Exact } from "../../page/browser/text/exact.tsx";
import { OutsideLink } from "../../page/browser/text/outside-link.tsx";
import type { OfferKind } from "./connect-app.ts";

/** The newest of each kind. */
export type Offers = Partial<Record<OfferKind, string>>;

const TITLES = { message: "The app suggests a message", context: "The app has a note for the model" };

/** Nothing here is opened or sent until the user does that. */
export function OfferList({ offers, accept }: { offers: Offers; accept(kind: OfferKind, text: string): void }) {
  return (
    <>
      {offers.link && (
        <p class="offer">
          The app asks you to open <OutsideLink href={offers.link}>{offers.link}</OutsideLink>
        </p>
      )}
      {(["message", "context"] as const).map((kind) => {
        const text = offers[kind];
        if (!text) return null;
        return (
          <details key={kind} class="offer" open={kind === "message"}>
            <summary>{TITLES[kind]}</summary>
            <pre class="code">
              <Exact text={text} />
            </pre>
            <button type="button" onClick={() => accept(kind, text)}>
              Put it in my reply
            </button>
          </details>
        );
      })}
    </>
  );
}
