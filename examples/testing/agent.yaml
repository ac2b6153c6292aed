# An agent with tests. From this folder, with no key:
#   maitre test --config agent.yaml           replays notes.test.recording.yaml
#   maitre test --config agent.yaml --live    runs the real server, and checks the files too
# Then change a rule below, and replay again.
model: script/script.yaml
instructions: Keep the team's notes up to date.

servers:
  files:
    builtin: filesystem
    args: [.]
    allow:
      - read_file
      - write_file: { path: "notes/**" }
