"""From a pool of outputs, through annotators' votes, to released splits."""
