"""Reading git. Nothing here changes the user's index, refs or worktree."""
