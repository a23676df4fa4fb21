"""Running for a team: upgrades, backups, shared storage, a proxy in front, and logs."""
