description: Six learners in three settings, plain, with SMOTE, and with SMOTE and all features, over 10 folds.
paper: Talpur and O'Sullivan 2020
differences:
  - scikit-learn stood in for WEKA, and Snowball for the iterated Lovins stemmer.
  - TextBlob's pattern tagger stood in for CMU's Twitter tagger.
  - VADER stood in for SentiStrength, and the project's lexicons for the nine sentiment and emotion lexicons.
target: grades
folds: 10
inner_folds: 3
vectors: word2vec-twitter
defaults:
  profile: {like: general, punctuation: drop, stop_words: drop, stem: true}
  features: [{kind: word, min_df: 10}]
models:
  naive-bayes: {learner: naive-bayes}
  knn: {learner: knn}
  tree: {learner: tree, settings: {criterion: entropy, min_samples_leaf: 2}}
  forest: {learner: forest}
  svm-rbf: {learner: kernel-svm, settings: {kernel: rbf}}
  svm-poly: {learner: kernel-svm, settings: {kernel: poly}}
variants:
  plain: {}
  smote: {balance: smote}
  all:
    balance: smote
    features: [{kind: word, min_df: 10}, pos, vectors, sentiment, lexicon, pmi]
baseline: naive-bayes plain
