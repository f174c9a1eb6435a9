"""Text as people and agents write it: encodings, words, tokens, secrets, control characters, days."""
