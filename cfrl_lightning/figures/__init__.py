"""Pictures, drawn without pyplot so that they need no display and change no global state."""
