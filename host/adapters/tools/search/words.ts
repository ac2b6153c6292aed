import { stemmer } from "stemmer";

/** English function words, which say nothing about what a tool does. Rarity takes care of other languages' own. */
const FUNCTION_WORDS = `a about also am an and any are as at be because been being both but by can could d did do does
  doing for from had has have having he her here hers him his how i if in into is it its itself just ll m may me might
  must my myself nor of on or our ours re s shall she should so some such t than that the their theirs them then there
  these they this those to too us ve very was we were what when where which while who whom whose why will with would you
  your yours`;
/** The words of asking. They are rare in descriptions, so they would otherwise weigh the most. */
const ASKING_WORDS = `able anything give going good great hello help hey hi know let like many much need please possible
  really something sure tell thank thanks want way`;
const STOP_WORDS = new Set(`${FUNCTION_WORDS} ${ASKING_WORDS}`.split(/\s+/));
const FRAGMENT = 4;

/** Scripts that put no spaces between words, or that glue particles to them. */
const UNSPACED = /([\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]+)/u;
const CAMEL_HUMP = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L}{2})(?=\p{N})/u;

/** The terms of a text, the same for a query and for a tool. `known` saves the work on words seen before. */
export function termsOf(text: string, known = new Map<string, string[]>()): string[] {
  const terms: string[] = [];
  for (const word of text.normalize("NFKC").match(/[\p{L}\p{M}\p{N}]{1,100}/gu) ?? []) {
    if (!known.has(word)) known.set(word, termsOfWord(word));
    terms.push(...(known.get(word) ?? []));
  }
  return terms;
}

function termsOfWord(word: string): string[] {
  // Splitting on a captured pattern puts the unspaced runs at the odd places.
  return word.split(UNSPACED).flatMap((run, index) => (index % 2 ? pairs(run) : stems(run)));
}

/** A name as a phrase: `getHTTPStatus` gives `get HTTP Status`. */
export function spellOut(name: string): string {
  return name
    .split(CAMEL_HUMP)
    .join(" ")
    .replace(/[\s_.-]+/g, " ");
}

/** The overlapping pieces of a term. They match across typos, compounds, and other languages' endings. */
export function fragmentsOf(term: string): string[] {
  return Array.from({ length: term.length - FRAGMENT + 1 }, (_, index) => term.slice(index, index + FRAGMENT));
}

/** Overlapping pairs find words without a dictionary. A Chinese character is often a word by itself. */
function pairs(run: string): string[] {
  const characters = [...run];
  if (characters.length === 1) return characters;
  const singles = characters.filter((character) => /\p{sc=Han}/u.test(character));
  return [...singles, ...characters.slice(1).map((character, index) => characters[index] + character)];
}

/** `GitHub` gives `github` as well as `git` and `hub`, since people write it both ways. */
function stems(word: string): string[] {
  const parts = word.split(CAMEL_HUMP);
  return (parts.length > 1 ? [word, ...parts] : parts)
    .map((part) => part.toLowerCase())
    .filter((part) => part !== "" && !STOP_WORDS.has(part))
    .map((part) => stemmer(part.normalize("NFD").replace(/[\u0300-\u036f]/g, "")));
}
