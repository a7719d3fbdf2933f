"""The models behind one likelihood protocol: derivatives, existence and simulation."""
