# The demo needs no key and no network. Its model is a script; its servers and rules are real.
model: script/script.yaml

servers:
  files:
    builtin: filesystem
    cwd: . # this file's folder, so the demo works from anywhere
    args: [.]
    deny: [delete]
  calculator:
    builtin: calculator
