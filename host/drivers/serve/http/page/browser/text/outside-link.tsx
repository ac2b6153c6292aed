import type { ComponentChildren } from "preact";

/** A link that a model or a server gave. Only a whole address on the web, or of mail, can be followed. */
export function OutsideLink({ href, children }: { href: string; children: ComponentChildren }) {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
