"""What the editors in the browser show without a run: pictures, cut-outs, corrections and the paste."""
