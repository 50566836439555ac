"""Searching a terrain that stays on the disk, by a label-correcting search over chunks.

The grid is cut into square chunks that overlap by the length of one move. Each chunk has a state:
a cost and a predecessor for each of its cells. A visit to a chunk runs an ordinary field there,
starting from the updates that it has received. It then sends each neighbour an update, with the
costs that have improved where the two overlap. The search ends when no update is left.
"""
