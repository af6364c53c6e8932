"""Training. `run.train` reads top to bottom: Recipe -> Plan -> examples -> trainer -> output directory."""
