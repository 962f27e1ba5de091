"""What an agent is: the base classes, and how they take a seat."""
