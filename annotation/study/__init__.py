"""Running a study: rounds, adjudication, review, practice and control items."""
