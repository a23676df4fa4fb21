"""The model in the loop: ranking the pool, retraining, and pre-labels from outside."""
