# A skill with a reference file and a script. From this folder, with no key:
#   maitre run --config agent.yaml "How long is draft.md?"
# Add `-m anthropic/claude-sonnet-5-6` to let a real model use the skill.
model: script/script.yaml

skills: [./skills]

servers:
  shell:
    builtin: shell
    # A skill brings no permissions of its own: its script needs a rule, like any command.
    # Commands start in this file's folder, so the example works from anywhere.
    cwd: .
    allow:
      - run: { command: "node skills/word-count/scripts/count.mjs *" }
    default: ask
