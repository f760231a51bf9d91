"""Ways to play one game, and playing many. `morpion_lib` itself offers the public names."""
