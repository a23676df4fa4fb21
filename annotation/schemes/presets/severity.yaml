name: Harassment topic and severity
question: Does this post harass someone?
answers:
  - code: NOT
    title: No harassment
  - code: HAR
    title: Harassment
    offensive: true
    question: What is it about?
    answers:
      - {code: SEX, title: Sexual}
      - {code: APP, title: Appearance}
      - {code: POL, title: Politics}
      - {code: RAC, title: Race or origin}
      - {code: INT, title: Intelligence}
derived:
  name: severity
  grades: [none, low, medium, high]
  mapping: {NOT: none, HAR/INT: low, HAR/POL: medium, HAR/RAC: medium, HAR/SEX: high, HAR/APP: high}
