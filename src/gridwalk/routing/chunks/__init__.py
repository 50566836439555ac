"""Searching a terrain that stays on the disk: block sweeps, one level up.

Each chunk keeps a record of its own window: a cost and an arrival for each cell. A visit runs an
ordinary field in that window, from the costs that neighbours have offered, and offers them what it
has improved. The search ends when no offer is left.
"""
