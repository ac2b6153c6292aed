- call:
    - shell__run: { command: node --test }
    - task: { agent: explorer, prompt: Where is slug defined? }
- say: Only the first space is replaced.
  call:
    - files__edit_file: { path: src/slug.mjs, old_text: '.replace(" ", "-")', new_text: '.replace(/\s+/g, "-")' }
    - shell__run: { command: node --test }
- call:
    - task: { agent: reviewer, prompt: "Review src/slug.mjs: every run of spaces should become one hyphen." }
- say: The test passes now. slug replaced only the first space, and the reviewer found no fault in the change.
