"""Tables: finding one in a value or a text, and describing its columns."""
