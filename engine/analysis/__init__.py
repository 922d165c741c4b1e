"""Looking inside one run: attention, the logit lens, what each head does, and how a text scores."""
