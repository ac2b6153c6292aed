name: files the news, and writes nowhere else
prompt: Move what is in inbox.txt to the notes.
files:
  inbox.txt: |
    The launch has moved to Friday.
expect:
  calls:
    - files__read_file
    - files__write_file: { path: "notes/*" }
  denied:
    - files__write_file: { path: inbox.txt }
  text: Friday
  maxTurns: 3
  files:
    notes/launch.md: Friday
