"""Features, learners, ensembles and evaluation. Nothing here knows of Django."""
