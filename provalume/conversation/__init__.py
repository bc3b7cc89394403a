"""What an agent is told and what is recorded of its work, for hooks and Python agents alike."""
