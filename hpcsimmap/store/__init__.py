"""Result files: their format, how they are written and resumed, and how they are read."""
