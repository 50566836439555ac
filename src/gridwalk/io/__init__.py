"""Input and output: everything that touches a file, or works out what an argument is.

An argument passes through three steps. `inputs.classify` says what it is. `rasters`, `features`,
`tables` or `places` reads it into arrays. `write` saves the results.
"""
