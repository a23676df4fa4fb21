extends: strong
description: The blend of `strong`, with multilingual sentence embeddings added. Needs the extra `deep`.
more_models:
  sentences:
    learner: logistic
    settings: {C: 3}
    features: [sentences]
  sentences-kernel:
    learner: kernel-svm
    balance: weights
    features: [sentences]
