"""Where the weights come from: read a corpus, plan, and descend the gradient."""
