description: A calibrated blend of seven models, for any language. Takes about a minute.
inner_folds: 4
models:
  svm:
    learner: svm
    settings: {C: 0.2}
    balance: weights
    features: [{kind: word, high: 2}, {kind: subword, high: 6}]
  bayes-svm:
    learner: svm
    settings: {C: 0.3, bayes: 1}
    features: [{kind: word, high: 2, weighting: presence}, {kind: subword, high: 6, weighting: presence}]
  bayes-logistic:
    learner: logistic
    settings: {C: 0.6, bayes: 2}
    features: [{kind: char, high: 6, weighting: presence, norm: soft}]
  sparse-logistic:
    learner: logistic
    settings: {C: 1.5, bayes: 2, penalty: l1}
    features: [{kind: subword, high: 6, min_df: 3, weighting: presence, norm: soft}]
  word-pool:
    learner: word-pool
  grammar:
    learner: logistic
    balance: weights
    features: [{kind: pos, high: 3}, {kind: word, limit: 300}]
  signals:
    learner: logistic
    features: [counts, sentiment, lexicon]
ensembles:
  blend: {rule: blend}
baseline: svm
use: blend
