"""Starting, reading and stopping trials, and getting their rules to sessions."""
