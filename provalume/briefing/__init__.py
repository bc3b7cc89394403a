"""What an agent is told unasked: the set-up, usual commands, traps, and facts that bear on it."""
