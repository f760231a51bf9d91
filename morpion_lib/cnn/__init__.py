"""Convolutional networks that read a grid's image. Importing this package needs no torch."""
