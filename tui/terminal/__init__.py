"""The link to the terminal: what is sent, how fast, and what happens when it drops."""
