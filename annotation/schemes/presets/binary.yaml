name: Offensive or not
question: Is this post offensive?
answers:
  - code: NOT
    title: Not offensive
    definition: No insult, threat or profanity. Criticism and strong disagreement belong here.
  - code: "OFF"
    title: Offensive
    offensive: true
    definition: An insult, a threat, incitement, dehumanising language or profanity, open or veiled.
