import { readFileSync } from "node:fs";

const text = readFileSync(process.argv[2], "utf8");
const segments = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(text)];
console.log(`${segments.filter((segment) => segment.isWordLike).length} words`);
