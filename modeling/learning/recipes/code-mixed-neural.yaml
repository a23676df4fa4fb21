description: A CNN with an LSTM on top, on embeddings learned from scratch. Needs the extra `deep`.
paper: Team MUCS, FIRE 2025
target: flat
models:
  cnn-lstm:
    learner: network
    family: neural
    profile: code-mixed
    settings: {layers: mucs-cnn-lstm, embeddings: scratch, epochs: 10}
