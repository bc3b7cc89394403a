"""Pure functions over text: shell commands, output, signatures, redaction and screening."""
