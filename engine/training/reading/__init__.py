"""From a user's file to a corpus. Nothing is clipped, and whatever is left out or joined is reported."""
