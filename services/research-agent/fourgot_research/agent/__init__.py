"""The language model's loop: its prompts, its turns and its fallbacks."""
