extends: stacking-classical
description: Twelve classical, neural and transformer models, and an SVM over six of them. Needs `deep`, and wants a GPU.
paper: Mozafari et al. 2024
differences:
  - Spelling was not corrected.
  - Networks learn at the rate 0.001, not 0.00001, and deep models stop early on dev posts.
  - Transformers read the natural text, and keep their embedding table frozen.
more_models:
  cnn: {learner: network, family: neural, settings: {layers: mozafari-cnn, batch: 16}}
  cnn-gru: {learner: network, family: neural, settings: {layers: mozafari-cnn-gru, batch: 16}}
  cnn-lstm: {learner: network, family: neural, settings: {layers: mozafari-cnn-lstm, batch: 16}}
  bilstm-cnn: {learner: network, family: neural, settings: {layers: mozafari-bilstm-cnn, batch: 16}}
  parsbert: {learner: transformer, family: transformer, settings: {encoder: parsbert}}
  albert-persian: {learner: transformer, family: transformer, settings: {encoder: albert-persian}}
  mbert: {learner: transformer, family: transformer, settings: {encoder: mbert}}
  xlm-r: {learner: transformer, family: transformer, settings: {encoder: xlm-r}}
