# Every task gets these same replies.
- call:
    - files__read_file: { path: teams.md }
- say: '{"team": "support"}'
