"""The tokeniser: raw text into sentences and words, with nothing lost."""
