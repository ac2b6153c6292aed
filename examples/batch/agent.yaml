# Sorts the tickets of a spreadsheet. From this folder, with no key:
#   maitre batch tickets.csv -o results.jsonl --config agent.yaml --output-schema answer.json --prompt "{{subject}}: {{body}}"
# Run it again, and it has nothing left to do. Add `-m anthropic/claude-haiku-5-5` to let a real model sort them.
model: script/script.yaml
instructions: Read teams.md, and say which team should take the ticket.

servers:
  files:
    builtin: filesystem
    cwd: .
    args: [.]
    allow: [read_file]
