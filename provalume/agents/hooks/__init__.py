"""`provalume hook`: each client's payloads, translated onto a conversation."""
