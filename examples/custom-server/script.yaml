- say: I will roll them.
  call:
    - dice__roll: { count: 2 }
- say: The dice are rolled.
