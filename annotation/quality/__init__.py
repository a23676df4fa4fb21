"""Reports on the labelling: progress, agreement and the work of each annotator."""
