"""PettingZoo and Gymnasium environments: thin adapters over the engine."""
