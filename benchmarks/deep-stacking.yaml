# `stacking` cut down for a CPU: the same twelve places, with encoders that train quickly or only in their top layers.
extends: stacking-classical
paper: Mozafari et al. 2024
inner_folds: 2
differences:
  - Spelling was not corrected.
  - Two inner folds stood in for five, and networks learn at the rate 0.001.
  - MiniLM and DistilBERT stood in for the two Persian encoders, and only the top layers of each encoder learned.
more_models:
  cnn: {learner: network, family: neural, settings: {layers: mozafari-cnn, batch: 16}}
  cnn-gru: {learner: network, family: neural, settings: {layers: mozafari-cnn-gru, batch: 16}}
  cnn-lstm: {learner: network, family: neural, settings: {layers: mozafari-cnn-lstm, batch: 16}}
  bilstm-cnn: {learner: network, family: neural, settings: {layers: mozafari-bilstm-cnn, batch: 16}}
  minilm:
    learner: transformer
    family: transformer
    settings: {encoder: minilm, epochs: 2, length: 48, rate: 1.0e-4, frozen_layers: 6}
  distil-mbert:
    learner: transformer
    family: transformer
    settings: {encoder: distilbert/distilbert-base-multilingual-cased, epochs: 1, length: 48, rate: 2.0e-4, frozen_layers: 4}
  mbert:
    learner: transformer
    family: transformer
    settings: {encoder: mbert, epochs: 1, length: 48, rate: 2.0e-4, frozen_layers: 10}
  xlm-r:
    learner: transformer
    family: transformer
    settings: {encoder: xlm-r, epochs: 1, length: 48, rate: 2.0e-4, frozen_layers: 10}
