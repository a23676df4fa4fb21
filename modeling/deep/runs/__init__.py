"""What Django needs around deep models: estimates, progress, downloads and predictions."""
