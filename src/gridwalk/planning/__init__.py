"""Decisions from travel times: referrals, capacities, new sites and networks, over a `Router`."""
