import fc from "fast-check";
import { expect, test } from "vitest";
import { toMarkdown } from "../../../servers/web/markdown.ts";

const convert = (html) => toMarkdown(html, new URL("https://site.test/docs/page"), new AbortController().signal);

test.each([
  [
    "<title>T</title><style>p{}</style><script>a<b</script><h2>A &amp; <em>B</em></h2><p>one\n two<p>three",
    "Title: T\n\n## A & *B*\n\none two\n\nthree",
  ],
  ["see <a href='a_b'>this</a>\nand<b> that </b>too<i></i>", "see [this](https://site.test/docs/a_b) and **that** too"],
  [
    "<base href='/v2/'><a href=x><div>in</div><div>side</div></a> <a href='#top'>top</a>",
    "[in side](https://site.test/v2/x) top",
  ],
  ["<img src=a.png alt=Chart><img src=b.png><a href='javascript:x()'>!</a>", "![Chart](https://site.test/docs/a.png)!"],
  ["<ol start=3><li><p>a</p><ul><li>b<li>c</ul><li>d</ol>after", "3. a\n   - b\n   - c\n4. d\n\nafter"],
  ["<blockquote><p>a<br>b</blockquote>c", "> a\n> b\n\nc"],
  ["<pre><code class='language-js'>if (a &lt; b)\n  <b>go</b>();\n</code></pre>", "```js\nif (a < b)\n  go();\n```"],
  ["<table><tr><th>A<th>B<tr><td><p>x|y<td></table>", "| A | B |\n| --- | --- |\n| x\\|y | |"],
  [
    "<table><tr><th colspan=2>A<th>B<tr><td rowspan=2>x<td>1<td rowspan=2>y<tr><td>2<tr><td>z<td>3<td>4</table>",
    "| A | | B |\n| --- | --- | --- |\n| x | 1 | y |\n| | 2 |\n| z | 3 | 4 |",
  ],
  ["<nav><a href=/>Home</a></nav><main>Text</main>", "Text\n\n[Navigation]\n[Home](https://site.test/)"],
])("%s", async (html, markdown) => {
  expect(await convert(html)).toBe(markdown);
});

test("no word is lost, however the tags are jumbled", async () => {
  const names = "p div a b ul ol li table tr td pre code blockquote h1 nav br constructor".split(" ");
  const tag = fc
    .tuple(fc.constantFrom("<", "</"), fc.constantFrom(...names))
    .map(([open, name]) => `${open}${name} href=x>`);
  const keepsWords = fc.asyncProperty(fc.array(tag, { maxLength: 40 }), async (tags) => {
    const markdown = await convert(tags.map((each, index) => `${each}w${index}w`).join(""));
    expect(tags.filter((_, index) => !markdown.includes(`w${index}w`))).toEqual([]);
  });
  await fc.assert(keepsWords, { seed: 1, numRuns: 500 });
});

test("deep nesting neither overflows the stack nor swells the text", async () => {
  expect((await convert("<blockquote>a".repeat(5000))).length).toBeLessThan(200_000);
});
