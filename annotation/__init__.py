"""Labels: schemes, the queue, votes, agreement, snapshots and exports."""
