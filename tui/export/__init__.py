"""Taking a run elsewhere: as a picture, as data, as a page, or as a command."""
