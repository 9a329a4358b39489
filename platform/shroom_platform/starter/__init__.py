"""The starter kit that each competition offers its participants."""
