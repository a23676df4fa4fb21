"""Gold data on its way out: snapshots and exports."""
