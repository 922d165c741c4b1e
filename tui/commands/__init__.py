"""`llmlab`: the laboratory without a screen. Nothing here imports Textual."""
