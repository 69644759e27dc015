"""Talking to a chat-completions API, whoever runs it and however it bends the protocol."""
