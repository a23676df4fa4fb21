description: Six classical learners on TF-IDF and sentiment, and soft votes of the best three and five.
paper: Fieri and Suhartono 2023
inner_folds: 3
defaults:
  profile: english
  features: [word, sentiment]
models:
  logistic: {learner: logistic, settings: {C: 10}}
  forest: {learner: forest}
  tree: {learner: tree}
  naive-bayes: {learner: naive-bayes, settings: {alpha: 0.1}}
  adaboost: {learner: adaboost}
  knn: {learner: knn}
ensembles:
  top-3: {rule: soft, top: 3}
  top-5: {rule: soft, top: 5}
baseline: logistic
