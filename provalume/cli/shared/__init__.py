"""What the commands share: options, printing, exit statuses and opening the store."""
