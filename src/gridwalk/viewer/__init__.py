"""The live map of `gridwalk view`: a server on the loopback address, and the page in `static`.

The page owns all state, and sends it with every request, except for the brush's strokes, which it
sends once. So a reload loses nothing, and two tabs cannot disturb each other.
"""
