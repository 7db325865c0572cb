"""`doxa bench`: how long reasoning, queries and the gate take on this machine."""
