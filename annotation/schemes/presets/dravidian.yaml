name: Code-mixed (OLID and another language)
scored: flat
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
    question: Is it aimed at someone or something?
    answers:
      - code: TIN
        title: Targeted
        definition: It insults or threatens a person, a group, an organisation or a cause.
        examples:
          - You are a clown and everyone knows it.
        question: Who or what is the target?
        answers:
          - code: IND
            title: An individual
            definition: One person, named or not, or several who share no identity.
            examples:
              - "@USER you have the brains of a doormat."
          - code: GRP
            title: A group
            definition: People who share an identity, such as origin, religion, gender or politics.
            examples:
              - Everyone who votes for that party is a moron.
          - code: OTH
            title: Something else
            definition: An organisation, an event or an issue.
            examples:
              - This airline is a pile of garbage.
      - code: UNT
        title: Untargeted
        definition: Swearing or crude language that attacks nobody.
        examples:
          - What a crap morning.
  - code: LANG
    title: Not in this language
    definition: Written neither in the project's language, in any script, nor in a mix that includes it.
    examples:
      - Das Lied gefällt mir sehr.
