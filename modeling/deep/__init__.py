"""Neural networks and transformers. Only the modules in `engine` import torch, and only workers import those."""
