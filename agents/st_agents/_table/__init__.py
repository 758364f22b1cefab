"""A person at the table: playing in a terminal or a browser, and going over a game afterwards."""
