"""The Studies screen: questions about all answers at once."""
