"""An experiment goes in, a run comes out."""
