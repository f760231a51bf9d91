"""The static page that plays the connect games. `export` writes it from the files in `static`."""
