name: Offensive or not
question: Is this post offensive?
answers:
  - code: NOT
    title: Not offensive
    definition: No insult, threat or profanity. Criticism and strong disagreement belong here.
    examples:
      - I think this plan is a serious mistake.
      - Worst match I have seen all year.
  - code: "OFF"
    title: Offensive
    offensive: true
    definition: An insult, a threat, incitement, dehumanising language or profanity, open or veiled.
    examples:
      - Only a complete idiot would write that.
      - Damn it, the bus is late again.
