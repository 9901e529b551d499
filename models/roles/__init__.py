"""What each tool call does: read, plan, ask, look or change."""
