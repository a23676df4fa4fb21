name: Harassment topic and severity
question: Does this post harass someone?
answers:
  - code: NOT
    title: No harassment
    definition: Nobody is demeaned, threatened or pestered. Criticism, and swearing at no one, belong here.
    examples:
      - I think this plan is a serious mistake.
      - What a crap morning.
  - code: HAR
    title: Harassment
    offensive: true
    definition: It demeans, threatens or pesters a person or a group.
    examples:
      - You are a clown and everyone knows it.
    question: What is it about?
    answers:
      - code: SEX
        title: Sexual
        definition: Unwanted sexual remarks or demands, or insults about someone's sex life, gender or orientation.
        examples:
          - Stop talking and send me a photo in a swimsuit.
      - code: APP
        title: Appearance
        definition: Mockery of someone's body, face or clothes.
        examples:
          - With a face like that I would stay indoors.
      - code: POL
        title: Politics
        definition: An attack on people for their political views or side.
        examples:
          - Everyone who votes for that party is a moron.
      - code: RAC
        title: Race or origin
        definition: An attack on people for their race, ethnicity, nationality or religion.
        examples:
          - People from your country are not wanted here.
      - code: INT
        title: Intelligence
        definition: It calls someone stupid, ignorant or incapable.
        examples:
          - "@USER you have the brains of a doormat."
derived:
  name: severity
  grades: [none, low, medium, high]
  mapping: {NOT: none, HAR/INT: low, HAR/POL: medium, HAR/RAC: medium, HAR/SEX: high, HAR/APP: high}
