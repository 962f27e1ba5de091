"""Rules: matrix games, expert advice, route choice and the flow game, and the catalogue of them."""
