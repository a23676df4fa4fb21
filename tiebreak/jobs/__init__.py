"""Background work. The job row is the truth, and the broker only a doorbell."""
