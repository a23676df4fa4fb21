description: Four learners on word 1-3-grams, tuned by grid search, with hard and weighted votes.
paper: Team MUCS, FIRE 2025
target: flat
inner_folds: 3
defaults:
  profile: code-mixed
  features: [{kind: word, high: 3, min_df: 1, limit: 15000}]
models:
  logistic: {learner: logistic, grid: {C: [1, 10, 100]}}
  svm: {learner: svm, grid: {C: [0.1, 1, 10]}}
  forest: {learner: forest, settings: {n_estimators: 50}, grid: {max_features: [sqrt, log2]}}
  naive-bayes: {learner: naive-bayes, grid: {alpha: [0.01, 0.1, 1]}}
ensembles:
  hard: {rule: hard}
  weighted: {rule: weighted}
baseline: svm
