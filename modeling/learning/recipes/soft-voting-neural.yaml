description: Five networks, and a soft vote of the best CNN, LSTM and GRU. Needs the extra `deep`.
paper: Fieri and Suhartono 2023
vectors: glove-twitter
inner_folds: 3
defaults: {learner: network, profile: english}
models:
  cnn: {family: cnn, settings: {layers: fieri-cnn, size: 200}}
  lstm: {family: lstm, settings: {layers: fieri-lstm, size: 200}}
  bilstm: {family: lstm, settings: {layers: fieri-bilstm, size: 200}}
  gru: {family: gru, settings: {layers: fieri-gru, size: 200}}
  bigru: {family: gru, settings: {layers: fieri-bigru, size: 200}}
ensembles:
  vote: {rule: soft, best_of_each_family: true}
baseline: cnn
