# A coder with a cheap explorer that only reads, and a stronger reviewer. With no key, from a copy of project/:
#   cp -r examples/coder/project /tmp/slug && cd /tmp/slug
#   maitre run --config ~-/examples/coder/agent.yaml "Make the tests pass."
# For real work, set CODER, EXPLORER and REVIEWER to models such as those in the comments.
model: ${CODER:-script/scripts/coder.yaml} # anthropic/claude-sonnet-5-6

instructions: Let the explorer find things. Have each change reviewed before you finish.

servers:
  files:
    builtin: filesystem
    args: [., --hide, "**/.env", --hide, "**/.env.!(example|sample|template)"]
    allow:
      - read_file
      - glob
      - grep
      - edit_file: { path: "src/**" } # so it cannot mend a test to suit the code
    default: ask
  shell:
    builtin: shell
    allow:
      - run: { command: node --test }
    default: ask

agents:
  explorer:
    description: Finds things in the workspace, and reports their files and lines.
    model: ${EXPLORER:-script/scripts/explorer.yaml} # anthropic/claude-haiku-5-5
    tools: [files__read_file, files__glob, files__grep]
    limits: { turns: 10 }
  reviewer:
    description: Reviews a finished change. Tell it the files and the aim.
    instructions: Look for inputs that the change gets wrong. Report faults, and change nothing.
    model: ${REVIEWER:-script/scripts/reviewer.yaml} # anthropic/claude-opus-5-6
    tools: [files__read_file, files__grep]
