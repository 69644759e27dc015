"""Having a language model write the answer: its prompt, its loop of tool calls, and its fallbacks."""
