"""Models: features, learners, recipes, runs and their reports."""
