"""What is on screen as a table, a page or a picture, and the command that gives it again."""
