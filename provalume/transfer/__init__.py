"""Export and import: backups, Markdown pages, Provalume 0.1 and FAVA Trails."""
