description: One word and character TF-IDF linear model. Takes seconds.
models:
  logistic:
    learner: logistic
    settings: {C: 1.5}
    balance: weights
    features: [{kind: word, high: 2}, {kind: subword, low: 2, high: 5}]
