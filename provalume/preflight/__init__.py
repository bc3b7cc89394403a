"""What is known about a command before it is run."""
