"""The update loop, gradient syncing and the checkpoint format."""
