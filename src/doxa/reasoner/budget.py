"""Limits on the reasoning for one write."""


class Exhausted(Exception):
    def __init__(self, budget: "Budget") -> None:
        self.budget = budget


class Budget:
    def __init__(self, allowance: float = float("inf")) -> None:
        self.left = allowance

    def spend(self, amount: int = 1) -> None:
        self.left -= amount
        if self.left < 0:
            raise Exhausted(self)
