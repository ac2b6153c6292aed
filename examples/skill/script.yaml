# The model's replies. The calls are real.
- say: The word-count skill fits this.
  call:
    - skill: { name: word-count }
- call:
    - skill: { name: word-count, file: references/lengths.md }
    - shell__run: { command: node skills/word-count/scripts/count.mjs draft.md }
- say: draft.md has 24 words, which makes it a note.
