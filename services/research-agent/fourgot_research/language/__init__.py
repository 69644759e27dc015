"""Words and sentences, by the language of their text."""
