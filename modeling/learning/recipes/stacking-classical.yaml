description: Four classical models, and an SVM over the two that are least correlated.
paper: Mozafari et al. 2024
differences:
  - The neural and transformer families were left out.
  - Spelling was not corrected.
vectors: fasttext
defaults: {profile: native, balance: weights}
models:
  svm-char:
    learner: svm
    select: 10
    features: [{kind: char, low: 2, high: 5}]
  svm-word:
    learner: svm
    select: 10
    features: [{kind: word, high: 2, max_df: 0.7}]
  svm-vectors:
    learner: svm
    features: [vectors]
  davidson:
    learner: logistic
    settings: {C: 3}
    select: 3
    features: [{kind: word, high: 3, min_df: 5}, {kind: pos, high: 3, min_df: 5}, counts, sentiment, readability]
ensembles:
  stack: {rule: stack, least_correlated: true}
baseline: svm-word
