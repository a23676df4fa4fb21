"""The demo project: model-written posts, and simulated colleagues who label them."""
