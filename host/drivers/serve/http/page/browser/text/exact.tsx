/** What draws nothing, reorders text, or passes for a space or a line break. Spaces, tabs and newlines are left. */
const UNSEEN = /((?:(?![ \t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/u;

/** Text in which every character can be seen. */
export function Exact({ text }: { text: string }) {
  return <>{text.split(UNSEEN).map((part, index) => (index % 2 === 0 ? part : <mark>{spellOut(part)}</mark>))}</>;
}

function spellOut(text: string): string {
  return [...text].map((one) => `U+${one.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`).join(" ");
}
