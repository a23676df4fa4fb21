name: OLID
question: Is this post offensive?
answers:
  - code: NOT
    title: Not offensive
    definition: No insult, threat or profanity. Criticism and strong disagreement belong here.
  - code: "OFF"
    title: Offensive
    offensive: true
    definition: An insult, a threat, incitement, dehumanising language or profanity, open or veiled.
    question: Is it aimed at someone or something?
    answers:
      - code: TIN
        title: Targeted
        definition: It insults or threatens a person, a group, an organisation or a cause.
        question: Who or what is the target?
        answers:
          - code: IND
            title: An individual
            definition: One person, named or not, or several who share no identity.
          - code: GRP
            title: A group
            definition: People who share an identity, such as origin, religion, gender or politics.
          - code: OTH
            title: Something else
            definition: An organisation, an event or an issue.
      - code: UNT
        title: Untargeted
        definition: Swearing or crude language that attacks nobody.
