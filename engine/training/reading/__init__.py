"""From a user's file to a corpus. Nothing is clipped, and whatever is passed over is reported."""
