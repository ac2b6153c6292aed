# The model's replies. The calls are real.
- call:
    - memory__recall: { query: Skarvik ferry }
    - plan__update_plan:
        steps:
          - { text: Read the pages about the ferry, status: in_progress }
          - { text: Note the answer }
- say: I will read every hit, and keep only the lines about the last ferry.
  call:
    - run_code:
        code: |
          const hits = await tools.web__search({ query: "Skarvik ferry" });
          return Promise.all(hits.match(/http:\S+/g).map(async (url) => {
            const page = await tools.web__fetch({ url });
            return { url, lines: page.split("\n").filter((line) => /last ferry/i.test(line)) };
          }));
- call:
    - memory__remember: { text: "The last ferry to Skarvik leaves at 22:10, or 19:40 from November to March." }
    - plan__update_plan:
        steps:
          - { text: Read the pages about the ferry, status: done }
          - { text: Note the answer, status: done }
- say: The last ferry leaves at 22:10 (Timetable), but at 19:40 from November to March (Winter service).
