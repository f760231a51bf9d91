"""The rules of Morpion Solitaire: the compiled engine, and `Game` on top of it."""
