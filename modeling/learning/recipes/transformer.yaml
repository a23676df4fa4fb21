description: One encoder that suits the language, fine-tuned for all levels at once. Needs the extra `deep`.
models:
  transformer:
    learner: transformer
    family: transformer
    settings: {encoder: native, shared: true, epochs: 2, rate: 5.0e-5, layer_decay: 0.9, frozen_layers: 3}
